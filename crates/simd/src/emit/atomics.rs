//! Atomics. Lanes that share an address combine into one operation, and memory that only this thread uses needs no lock.

use weft_ir::{Args, AtomicOp, BinaryOp, CastOp, IntCond, Memory, Op, Ordering, Sync, Type, UnaryOp, Value};

use super::accesses::Group;
use super::output::Output;
use super::{Emitter, Part};

/// One scalar atomic operation, which gives the old value.
#[derive(Clone, Copy)]
struct Update {
    op: AtomicOp,
    sync: Sync,
    ty: Type,
    owned: bool,
}

impl Update {
    fn apply(self, out: &mut Output, args: &[Value]) -> Value {
        if !self.owned {
            return out.inst(Op::Atomic(self.op, self.sync), self.ty, args);
        }
        let ty = args.get(1).map_or(self.ty, |&operand| out.ty(operand));
        let memory = Memory::aligned(ty.lane().bytes() as u16);
        if self.op == AtomicOp::Store {
            return out.store(args[0], args[1], memory);
        }
        let old = out.load(ty, args[0], memory);
        let new = match (self.op, self.op.combiner()) {
            (AtomicOp::Load, _) => return old,
            (_, Some(combine)) => out.binary(combine, old, args[1]),
            (AtomicOp::CompareExchange, _) => {
                let [found, expected] = [old, args[1]].map(|value| out.cast(CastOp::Bitcast, value, ty.as_int()));
                let same = out.icmp(IntCond::Eq, found, expected);
                out.select(same, args[2], old)
            }
            _ => args[1],
        };
        out.store(args[0], new, memory);
        old
    }
}

fn is_idempotent(op: BinaryOp) -> bool {
    !matches!(op, BinaryOp::Add | BinaryOp::Xor)
}

impl Emitter<'_, '_, '_> {
    pub(super) fn atomic(&mut self, value: Value, op: AtomicOp, sync: Sync) -> Args {
        use BinaryOp::{SMax, SMin, UMax, UMin};
        let inst = &self.source[value];
        let (pointer, used) = (inst.args[0], self.uses[value] > 0);
        let update = Update { op, sync, ty: inst.ty, owned: self.is_owned(pointer) };
        let combine =
            op.combiner().filter(|_| inst.ty.is_int()).map(|op| if op == BinaryOp::Sub { BinaryOp::Add } else { op });
        let address = self.address_shape(pointer);
        match combine {
            Some(combine) if !used && self.shape(pointer).is_uniform() => {
                let total = self.total(combine, inst.args[1]);
                match self.cells.get(&pointer) {
                    Some(&cell) => {
                        let cell = self.out.cell(cell);
                        let so_far = self.out.get(cell);
                        let total = self.out.binary(combine, so_far, total);
                        self.out.set(cell, total);
                    }
                    None => {
                        let address = self.scalar(pointer, 0);
                        update.apply(self.out, &[address, total]);
                    }
                }
                Args::new()
            }
            _ if self.layout.lanes == 1 => self.lane_by_lane(value, |out, args| update.apply(out, args)),
            Some(combine) if self.shape(pointer).lane == Some(0) => {
                let (parts, one_address) = (self.parts(), self.shape(pointer).is_uniform());
                let sharing = if one_address { parts.len() } else { self.layout.columns };
                parts.chunks(sharing).flat_map(|parts| self.combined(value, update, combine, parts)).collect()
            }
            // Extremes soon stop changing.
            Some(combine @ (UMin | UMax | SMin | SMax)) if update.owned && address.lane.is_none() => {
                self.where_it_changes(value, update, combine)
            }
            _ if update.owned && !used => {
                self.parts().into_iter().for_each(|part| self.unrolled(value, update, part, address.lane));
                Args::new()
            }
            Some(combine) if !update.owned && sync.ordering == Ordering::Relaxed && is_idempotent(combine) => {
                self.where_it_changes(value, update, combine)
            }
            _ => self.lane_by_lane(value, |out, args| update.apply(out, args)),
        }
    }

    /// Looks first, and updates only in the lanes that would change something. For the rest, the look is the update.
    fn where_it_changes(&mut self, value: Value, update: Update, combine: BinaryOp) -> Args {
        let inst = &self.source[value];
        let memory = Memory { align: inst.ty.bytes() as u16, volatile: !update.owned };
        let group =
            Group { base: inst.args[0], members: Vec::new(), element: inst.ty, memory, loaded: Default::default() };
        let (mut seen, mut changing) = (Args::new(), Args::new());
        for part in self.parts() {
            let (old, operand) = (self.gather(&group, part, 0, self.mask_of(part)), self.vector(inst.args[1], part));
            let new = self.out.binary(combine, old, operand);
            let masks: Args = [self.out.icmp(IntCond::Ne, old, new)].into_iter().chain(self.mask_of(part)).collect();
            seen.push(old);
            changing.push(self.out.fold(BinaryOp::And, &masks));
        }
        let whole = self.mask.replace(changing.clone());
        let updated = self.lane_by_lane(value, |out, args| update.apply(out, args));
        self.mask = whole;
        (0..updated.len()).map(|part| self.out.select(changing[part], updated[part], seen[part])).collect()
    }

    /// An operand with the identity of `combine` in the lanes that are off.
    fn neutral_when_off(&mut self, combine: BinaryOp, operand: Value, part: Part) -> Value {
        let vector = self.vector(operand, part);
        let identity = self.out.identity(combine, self.out.ty(vector));
        self.mask_of(part).map_or(vector, |mask| self.out.select(mask, vector, identity))
    }

    /// Combines `operand` over all lanes that are on.
    fn total(&mut self, combine: BinaryOp, operand: Value) -> Value {
        if !self.shape(operand).is_uniform() || combine == BinaryOp::Xor {
            let parts: Args =
                self.parts().into_iter().map(|part| self.neutral_when_off(combine, operand, part)).collect();
            let vector = self.out.fold(combine, &parts);
            return self.out.reduce(combine, vector);
        }
        let (scalar, out) = (self.scalar(operand, 0), &mut *self.out);
        if combine != BinaryOp::Add {
            return scalar;
        }
        let Some(masks) = &self.mask else { return out.times(scalar, self.layout.items() as i64) };
        let count = |&mask: &Value| {
            let bits = out.bits_of(mask);
            out.unary(UnaryOp::Popcount, bits)
        };
        let counts: Args = masks.iter().map(count).collect();
        let (count, ty) = (out.fold(BinaryOp::Add, &counts), out.ty(scalar));
        let count = out.cast(CastOp::Trunc, count, ty);
        out.binary(BinaryOp::Mul, scalar, count)
    }

    /// One operation for the lanes of `parts`, each of which gets what it would have seen had they taken turns.
    fn combined(&mut self, value: Value, update: Update, combine: BinaryOp, parts: &[Part]) -> Args {
        let (inst, lanes) = (&self.source[value], self.layout.lanes);
        let mask = self.mask_for(self.shape(inst.args[0]), parts[0]).filter(|_| parts.len() < self.parts().len());
        self.if_wanted(mask, |emitter| {
            let address = emitter.scalar(inst.args[0], parts[0].row);
            let operands: Args =
                parts.iter().map(|&part| emitter.neutral_when_off(combine, inst.args[1], part)).collect();
            let out = &mut *emitter.out;
            let identity = out.identity(combine, inst.ty.with_lanes(lanes));
            let shifted = |out: &mut Output, vector, by: u64| {
                out.shuffle(vector, identity, lanes, |lane| lane.checked_sub(by).unwrap_or(lanes.into()))
            };
            let mut total = out.identity(combine, inst.ty);
            let before_each = |mut sums: Value| {
                for round in 0..lanes.ilog2() {
                    let earlier = shifted(out, sums, 1 << round);
                    sums = out.binary(combine, sums, earlier);
                }
                let (within, other_parts) = (shifted(out, sums, 1), out.splat(total, lanes));
                let own = out.extract(sums, usize::from(lanes) - 1);
                total = out.binary(combine, total, own);
                out.binary(combine, within, other_parts)
            };
            let before: Args = operands.into_iter().map(before_each).collect();
            let old = update.apply(out, &[address, total]);
            let old = out.splat(old, lanes);
            before.into_iter().map(|before| out.binary(update.op.combiner().unwrap_or(combine), old, before)).collect()
        })
    }

    /// Updates owned memory without a branch, when no result is wanted. Lanes that are off update scratch memory.
    fn unrolled(&mut self, value: Value, update: Update, part: Part, step: Option<i64>) {
        let (inst, mask) = (&self.source[value], self.mask_of(part));
        let Some(&operand) = inst.args.get(1) else { return };
        if mask.is_none() && step == Some(self.source[operand].ty.bytes().into()) {
            let mut args = Args::from_slice(&[self.first_lane(inst.args[0], part, None)]);
            args.extend(inst.args[1..].iter().map(|&arg| self.vector(arg, part)));
            update.apply(self.out, &args);
            return;
        }
        let operands: Args = inst.args[1..].iter().map(|&arg| self.narrowest(arg, part)).collect();
        for (lane, address) in self.lane_addresses(inst.args[0], 0, part, mask).into_iter().enumerate() {
            let mut args = Args::from_slice(&[address]);
            args.extend(operands.iter().map(|&operand| self.out.extract(operand, lane)));
            update.apply(self.out, &args);
        }
    }
}
