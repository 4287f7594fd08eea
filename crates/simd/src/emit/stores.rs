//! Stores: one for all lanes, consecutive, interleaved through shuffles, or lane by lane. None writes a gap.

use weft_ir::{Args, BinaryOp, CastOp, Op, Type, UnaryOp, Value};

use super::accesses::{Group, run_length};
use super::addresses::Indexed;
use super::{Emitter, Part};

impl Emitter<'_, '_, '_> {
    /// Stores all of `group` if `value` is its last member.
    pub(super) fn store(&mut self, value: Value, group: &mut Group) -> Args {
        if group.members.last().is_some_and(|last| last.0 != value) {
            return Args::new();
        }
        let address = self.address_shape(group.base);
        if address.lane == Some(0) {
            group.members.iter().for_each(|&(member, offset)| self.store_once(group, member, offset));
            return Args::new();
        }
        let row_step = self.merged_rows(address).filter(|step| step % group.size() == 0);
        for part in self.parts().into_iter().filter(|part| row_step.is_none() || part.row == 0) {
            let mut fields = Vec::new();
            for row in row_step.map_or(part.row..part.row + 1, |_| 0..self.layout.rows) {
                for &(member, offset) in &group.members {
                    let vector = self.vector(self.source[member].args[1], Part { row, ..part });
                    let vector = self.out.cast(CastOp::Bitcast, vector, group.element.with_lanes(self.layout.lanes));
                    fields.push((offset + row_step.unwrap_or(0) * row as i64, vector));
                }
            }
            fields.sort_by_key(|field| field.0);
            let (offsets, vectors): (Vec<i64>, Vec<Value>) = fields.into_iter().unzip();
            let mut done = 0;
            while done < offsets.len() {
                done += self.store_fields(group, part, address.lane, &offsets[done..], &vectors[done..]);
            }
        }
        Args::new()
    }

    /// Stores to an address that is the same along a row. The last lane that is on wins.
    fn store_once(&mut self, group: &Group, member: Value, offset: i64) {
        let stored = self.source[member].args[1];
        let shape = self.shape(stored).join(self.shape(group.base), self.layout);
        let once = self.layout.shape(shape.lane.filter(|&step| step == 0), shape.row.filter(|&step| step == 0));
        for part in self.stored(once) {
            let mask = self.mask_for(once, part).filter(|_| !once.is_uniform());
            self.if_wanted(mask, |emitter| {
                let value = emitter.narrowest(stored, part);
                let out = &mut *emitter.out;
                let lane = match mask {
                    Some(mask) => {
                        let bits = out.bits_of(mask);
                        let zeros = out.unary(UnaryOp::Clz, bits);
                        let last = out.binary_with(BinaryOp::Xor, zeros, 63);
                        out.cast(CastOp::Trunc, last, Type::I32)
                    }
                    None => out.int(Type::I32, i64::from(emitter.layout.lanes) - 1),
                };
                let value = out.extract_at(value, lane);
                if let Some(&cell) = emitter.cells.get(&group.base) {
                    let cell = out.cell(cell);
                    out.set(cell, value);
                } else {
                    let first = emitter.first_address(group.base, part, mask);
                    let address = emitter.out.ptr_offset(first, offset);
                    emitter.out.store(address, value, group.memory);
                }
                Args::new()
            });
        }
    }

    /// Stores one or more fields from the first on, and tells how many.
    fn store_fields(
        &mut self,
        group: &Group,
        part: Part,
        step: Option<i64>,
        offsets: &[i64],
        vectors: &[Value],
    ) -> usize {
        let (size, lanes, mask) = (group.size(), self.layout.lanes, self.mask_of(part));
        if let Some(step) = step.filter(|step| step.unsigned_abs() == size as u64) {
            let first = self.first_address(group.base, part, mask);
            let lowest = self.out.ptr_offset(first, offsets[0] + step.min(0) * i64::from(lanes - 1));
            let (vector, mask) =
                (self.in_memory_order(vectors[0], step), mask.map(|mask| self.in_memory_order(mask, step)));
            self.store_consecutive(group, lowest, vector, mask);
            return 1;
        }
        let consecutive =
            (0..).zip(offsets).take_while(|&(index, &offset)| offset == offsets[0] + index * size).count();
        let fills = |&step: &i64| self.is_dense(step, size, 1) && consecutive as i64 * size >= step && step <= 32;
        let period = step.filter(fills).map(|step| (step / size) as usize);
        let count = period.unwrap_or_else(|| run_length(offsets, size, lanes));
        let store = |emitter: &mut Self, mask: Option<Value>| {
            match (period, mask) {
                (Some(_), None) => emitter.store_interleaved(group, part, offsets[0], &vectors[..count]),
                (Some(_), _) => {
                    (0..count).for_each(|at| emitter.store_runs(group, part, offsets[at], &vectors[at..=at], mask))
                }
                (None, _) => emitter.store_runs(group, part, offsets[0], &vectors[..count], mask),
            }
            Args::new()
        };
        match (mask, step) {
            (Some(mask), Some(_)) => self.unless_all(mask, store),
            _ => store(self, mask),
        };
        count
    }

    fn store_consecutive(&mut self, group: &Group, address: Value, vector: Value, mask: Option<Value>) {
        let store = |emitter: &mut Self, mask: Option<Value>| {
            let args: Args = [address, vector].into_iter().chain(mask).collect();
            emitter.out.inst(Op::Store(group.memory), Type::VOID, &args);
            Args::new()
        };
        match mask {
            // A masked store is slow on many CPUs, and none forwards it to a later load.
            Some(mask) if self.may_overshoot(group.base, group.size()) => {
                let ty = self.out.ty(vector);
                let old = self.out.load(ty, address, weft_ir::Memory { volatile: true, ..group.memory });
                let blended = self.out.select(mask, vector, old);
                self.out.store(address, blended, group.memory);
            }
            Some(mask) if !self.context.target.mask_registers => drop(self.unless_all(mask, store)),
            _ => drop(store(self, mask)),
        }
    }

    /// Stores fields that fill the whole stride.
    fn store_interleaved(&mut self, group: &Group, part: Part, offset: i64, fields: &[Value]) {
        let (period, width) = (fields.len() as u64, u64::from(self.layout.lanes));
        let first = self.first_address(group.base, part, None);
        for chunk in 0..period {
            let vector =
                self.out.pick(fields, |lane| (chunk * width + lane) % period * width + (chunk * width + lane) / period);
            let address = self.out.ptr_offset(first, offset + (chunk * width) as i64 * group.size());
            self.out.store(address, vector, group.memory);
        }
    }

    /// Stores the consecutive `fields` of each lane, from `offset` on.
    fn store_runs(&mut self, group: &Group, part: Part, offset: i64, fields: &[Value], mask: Option<Value>) {
        let (length, lanes) = (fields.len(), self.layout.lanes);
        let stepless = mask.is_some() || self.address_shape(group.base).lane.is_none();
        if length == 1 && stepless && self.context.target.scatters(group.element) {
            let Indexed { base, index, scale } = self.indexed(group.base, part);
            let (base, mask) = (self.out.ptr_offset(base, offset), self.mask_or_all(mask));
            self.out.inst(Op::Scatter { memory: group.memory, scale }, Type::VOID, &[base, index, fields[0], mask]);
            return;
        }
        let addresses = self.lane_addresses(group.base, offset, part, mask);
        let (out, bits) = (&mut *self.out, group.element.bits() * length as u32);
        let rows = out.transpose(fields.to_vec());
        for (lane, address) in addresses.into_iter().enumerate() {
            let (row, at) = (rows[lane % length], lane / length);
            let run = if bits <= 64 {
                let runs = out.cast(CastOp::Bitcast, row, Type::int(bits).with_lanes(lanes / length as u16));
                out.extract(runs, at)
            } else {
                out.shuffle(row, row, length as u16, |element| (at * length) as u64 + element)
            };
            out.store(address, run, group.memory);
        }
    }
}
