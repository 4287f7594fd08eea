//! Finds the cheapest way to name the address of each lane.

use smallvec::SmallVec;
use weft_ir::{Args, BinaryOp, CastOp, Memory, Op, Space, Type, Value};

use super::{Emitter, Part};
use crate::analysis::shape::Shape;

/// How far an address is followed back through arithmetic.
const DEPTH: u32 = 8;

/// The largest vector, of 64 pointers, is spilled at the start of private memory.
const SPILLED_BYTES: i64 = 512;

/// Each lane's address is `base + index * scale`.
#[derive(Clone, Copy)]
pub(super) struct Indexed {
    pub base: Value,
    pub index: Value,
    pub scale: u8,
}

/// An address as a pointer plus a sum of 64-bit values with constant factors.
pub(super) struct Sum {
    pub root: Value,
    pub terms: SmallVec<[(Value, i64); 4]>,
}

impl Emitter<'_, '_, '_> {
    /// Whether only this thread uses the memory, which also has [`crate::abi::PADDING`] around it.
    pub(super) fn is_owned(&self, pointer: Value) -> bool {
        matches!(self.source[pointer].ty.space(), Some(Space::Local | Space::Private))
    }

    pub(super) fn is_small(&self, pointer: Value) -> bool {
        self.context.small_objects || self.source[pointer].ty.space() == Some(Space::Local)
    }

    /// See [`crate::analysis::Analysis::address_shape`].
    pub(super) fn address_shape(&self, pointer: Value) -> Shape {
        if self.is_small(pointer) { self.analysis.address_shape(self.source, pointer) } else { self.shape(pointer) }
    }

    /// The first lane of `part` as a scalar, for a value whose lanes lie at known distances.
    pub(super) fn first_lane(&mut self, value: Value, part: Part, mask: Option<Value>) -> Value {
        let (inst, skipped) = (&self.source[value], part.column as i64 * i64::from(self.layout.lanes));
        if let Some(step) = self.shape(value).lane {
            let first = self.scalar(value, part.row);
            return self.out.plus(first, step.wrapping_mul(skipped));
        }
        if let Op::Cast(extend @ (CastOp::SExt | CastOp::ZExt)) = inst.op
            && let Some(step) = self.shape(inst.args[0]).lane
        {
            let first = self.scalar(inst.args[0], part.row);
            let out = &mut *self.out;
            // An index such as `i - 1` wraps round in a lane that is off. Count back from one that is on.
            let lane = match mask.filter(|_| extend == CastOp::ZExt) {
                Some(mask) => {
                    let bits = out.bits_of(mask);
                    let lane = out.lowest(bits);
                    let ahead = out.times(lane, step);
                    let index = out.binary(BinaryOp::Add, first, ahead);
                    let index = out.plus(index, step * skipped);
                    let [index, ahead] = [out.cast(extend, index, inst.ty), out.cast(CastOp::SExt, ahead, inst.ty)];
                    return out.binary(BinaryOp::Sub, index, ahead);
                }
                None => out.cast(extend, first, inst.ty),
            };
            return out.plus(lane, step * skipped);
        }
        let args: Args = inst.args.iter().map(|&arg| self.first_lane(arg, part, mask)).collect();
        self.out.inst(inst.op, inst.ty, &args)
    }

    pub(super) fn sum(&self, pointer: Value) -> Sum {
        let mut sum = Sum { root: pointer, terms: SmallVec::new() };
        while self.source[sum.root].op == Op::PtrAdd {
            let args = &self.source[sum.root].args;
            self.add_terms(&mut sum, args[1], 1, DEPTH);
            sum.root = args[0];
        }
        sum
    }

    fn add_terms(&self, sum: &mut Sum, value: Value, factor: i64, depth: u32) {
        let inst = &self.source[value];
        let constant = inst.args.get(1).and_then(|&arg| self.source.as_const(arg));
        match (inst.op, constant) {
            _ if depth == 0 || sum.terms.len() > 8 => sum.terms.push((value, factor)),
            (Op::Binary(BinaryOp::Mul), Some(by)) => {
                self.add_terms(sum, inst.args[0], factor.wrapping_mul(by as i64), depth - 1)
            }
            (Op::Binary(BinaryOp::Shl), Some(by)) => self.add_terms(sum, inst.args[0], factor << (by % 64), depth - 1),
            (Op::Binary(op @ (BinaryOp::Add | BinaryOp::Sub)), _) if self.shape(value).lane != Some(0) => {
                self.add_terms(sum, inst.args[0], factor, depth - 1);
                self.add_terms(
                    sum,
                    inst.args[1],
                    if op == BinaryOp::Add { factor } else { factor.wrapping_neg() },
                    depth - 1,
                );
            }
            _ => sum.terms.push((value, factor)),
        }
    }

    /// Any address, with 32-bit indices where they are sure to be enough.
    pub(super) fn indexed(&mut self, pointer: Value, part: Part) -> Indexed {
        self.index_address(pointer, part, false)
    }

    /// An address in a small object, counted from the object's start, so that its bytes fit in 32 bits too.
    pub(super) fn indexed_from_start(&mut self, pointer: Value, part: Part) -> Indexed {
        self.index_address(pointer, part, true)
    }

    fn index_address(&mut self, pointer: Value, part: Part, from_start: bool) -> Indexed {
        let (Sum { root, terms }, lanes) = (self.sum(pointer), self.layout.lanes);
        if self.shape(root).lane != Some(0) {
            let (pointers, base) = (self.vector(pointer, part), self.out.int(self.source[pointer].ty, 0));
            return Indexed {
                base,
                index: self.out.cast(CastOp::Bitcast, pointers, Type::I64.with_lanes(lanes)),
                scale: 1,
            };
        }
        let (uniform, varying): (Vec<_>, Vec<_>) =
            terms.iter().copied().partition(|&(term, _)| self.shape(term).lane == Some(0));
        let fits = |term: Value| match self.source[term].op {
            Op::Cast(CastOp::SExt) => true,
            Op::Cast(CastOp::ZExt) => self.source[self.source[term].args[0]].ty.bits() < 32,
            _ => self.shape(term).small,
        };
        let exact = !from_start && matches!(varying[..], [(term, 1 | 2 | 4 | 8)] if fits(term));
        // An offset from the start of a small object fits in 32 bits, whatever its terms are.
        let wrapping = !exact && self.is_small(pointer);
        let (in_base, in_index) = if wrapping { (&[][..], &terms[..]) } else { (&uniform[..], &varying[..]) };
        let bits = in_index.iter().fold(8, |bits, &(term, factor)| {
            bits | self.source.as_const(term).map_or(factor, |constant| factor.wrapping_mul(constant as i64))
        });
        let shift = bits.trailing_zeros();

        let base = self.shared_address(root, in_base, part.row);
        let ty = if exact || wrapping { Type::I32 } else { Type::I64 };
        let mut addends = [Args::new(), Args::new()];
        for &(term, factor) in in_index {
            let addend = match self.source.as_const(term) {
                Some(constant) => self.out.int(ty, factor.wrapping_mul(constant as i64) >> shift),
                None => {
                    let term = self.resized(term, ty, part, DEPTH);
                    self.out.times(term, factor >> shift)
                }
            };
            addends[usize::from(self.out.ty(addend).is_vector())].push(addend);
        }
        let [scalars, mut vectors] = addends;
        if !scalars.is_empty() || vectors.is_empty() {
            let scalar = if scalars.is_empty() { self.out.int(ty, 0) } else { self.out.fold(BinaryOp::Add, &scalars) };
            vectors.push(self.out.splat(scalar, lanes));
        }
        Indexed { base, index: self.out.fold(BinaryOp::Add, &vectors), scale: 1 << shift }
    }

    /// The 64-bit `terms`, which differ between lanes, added up in 32 bits and in units of `size`.
    pub(super) fn elements(&mut self, terms: &[(Value, i64)], size: i64, part: Part) -> Value {
        let scaled = |&(term, factor): &(Value, i64)| {
            let term = self.resized(term, Type::I32, part, DEPTH);
            self.out.times(term, factor / size)
        };
        let addends: Args = terms.iter().map(scaled).collect();
        self.out.fold(BinaryOp::Add, &addends)
    }

    /// `root` plus `terms`, all of which are the same along a row.
    pub(super) fn shared_address(&mut self, root: Value, terms: &[(Value, i64)], row: usize) -> Value {
        let root = self.scalar(root, row);
        terms.iter().fold(root, |base, &(term, factor)| {
            let term = self.scalar(term, row);
            let bytes = self.out.times(term, factor);
            self.out.ptr_add(base, bytes)
        })
    }

    /// The low bits of a 64-bit value, computed in the type `ty` as far back as possible.
    fn resized(&mut self, value: Value, ty: Type, part: Part, depth: u32) -> Value {
        let (inst, shape, wide) = (&self.source[value], self.shape(value), ty.with_lanes(self.layout.lanes));
        let shifts_little = || self.source.as_const(inst.args[1]).is_some_and(|count| count < 32);
        match (inst.op, shape.lane) {
            _ if inst.ty == ty => self.narrowest(value, part),
            (_, Some(step)) => {
                let first = self.first_lane(value, part, None);
                let first = self.out.cast(CastOp::Trunc, first, ty);
                if step == 0 {
                    return first;
                }
                let (first, steps) =
                    (self.out.splat(first, wide.lanes), self.out.lanes(wide, |lane| lane.wrapping_mul(step as u64)));
                self.out.binary(BinaryOp::Add, first, steps)
            }
            (Op::Cast(extend @ (CastOp::SExt | CastOp::ZExt)), _) => {
                let narrow = self.vector(inst.args[0], part);
                self.out.cast(extend, narrow, wide)
            }
            (Op::Binary(op), _)
                if depth > 0
                    && (matches!(
                        op,
                        BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::And | BinaryOp::Or | BinaryOp::Xor
                    ) || op == BinaryOp::Shl && shifts_little()) =>
            {
                let [a, b] = [0, 1].map(|index| {
                    let operand = self.resized(inst.args[index], ty, part, depth / 2);
                    if self.out.ty(operand).is_vector() { operand } else { self.out.splat(operand, wide.lanes) }
                });
                self.out.binary(op, a, b)
            }
            _ => {
                let vector = self.vector(value, part);
                self.out.cast(CastOp::Trunc, vector, wide)
            }
        }
    }

    /// A scalar address for each lane, of the element at `offset`. Lanes that are off get one in scratch memory.
    pub(super) fn lane_addresses(
        &mut self,
        pointer: Value,
        offset: i64,
        part: Part,
        mask: Option<Value>,
    ) -> Vec<Value> {
        let (lanes, pointer_type) = (self.layout.lanes, self.source[pointer].ty);
        let Indexed { base, index, scale } = self.indexed(pointer, part);
        let base = self.out.ptr_offset(base, offset);
        let Some(mask) = mask else {
            let indices = self.spill(index);
            return indices.into_iter().map(|index| self.out.element_address(base, index, scale.into())).collect();
        };
        let scratch = self.scratch(pointer_type);
        let out = &mut *self.out;
        let index = out.cast(CastOp::SExt, index, Type::I64.with_lanes(lanes));
        let (bytes, base, scratch) =
            (out.times(index, scale.into()), out.splat(base, lanes), out.splat(scratch, lanes));
        // Updates of one place would wait for each other.
        let apart = out.lanes(Type::I64.with_lanes(lanes), |lane| 8 * lane);
        let (wanted, scratch) = (out.ptr_add(base, bytes), out.ptr_add(scratch, apart));
        let pointers = out.select(mask, wanted, scratch);
        self.spill(pointers)
    }

    /// The address, as a pointer of type `ty`, of some bytes that nothing else uses.
    pub(super) fn scratch(&mut self, ty: Type) -> Value {
        let private = self.scalar(self.private, 0);
        let address = self.out.ptr_offset(private, SPILLED_BYTES);
        let bits = self.out.cast(CastOp::Bitcast, address, Type::I64);
        self.out.cast(CastOp::Bitcast, bits, ty)
    }

    /// The lanes of a vector, by way of memory: that is quicker than taking them out one by one.
    pub(super) fn spill(&mut self, vector: Value) -> Vec<Value> {
        let (private, ty) = (self.scalar(self.private, 0), self.out.ty(vector));
        let memory = Memory { align: ty.lane().bytes() as u16, volatile: true };
        self.out.store(private, vector, memory);
        let lane = |lane: u16| {
            let address = self.out.ptr_offset(private, i64::from(lane) * i64::from(memory.align));
            self.out.load(ty.lane(), address, memory)
        };
        (0..ty.lanes).map(lane).collect()
    }
}
