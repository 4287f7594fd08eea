//! Reads small constant tables from registers.

use weft_ir::{BinaryOp, CastOp, Op, Space, Type, Value};

use super::accesses::Group;
use super::addresses::Indexed;
use super::{Emitter, Part};

impl Emitter<'_, '_, '_> {
    /// The elements at `offset`, if the group reads such a table.
    pub(super) fn look_up(&mut self, group: &Group, part: Part, offset: i64) -> Option<Value> {
        let Op::Global(id) = self.source[self.sum(group.base).root].op else { return None };
        let (table, size, lanes) = (&self.context.globals[id], group.size(), self.layout.lanes);
        let entries = table.size.div_ceil(size as u64).next_power_of_two();
        let aligned = i64::from(group.memory.align) == size && i64::from(table.align) >= size && offset % size == 0;
        if table.space != Space::Constant
            || !aligned
            || entries < 2
            || entries * size as u64 > self.context.target.table_bytes(group.element)
        {
            return None;
        }
        let entry = |index: u64| {
            let bytes = table.data.iter().skip((index * size as u64) as usize).take(size as usize);
            bytes.rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
        };
        let entries = self.out.lanes(group.element.as_int().with_lanes(entries as u16), entry);

        let start = self.out.global(id, Space::Constant);
        let Indexed { base, index, scale } = self.indexed(group.base, part);
        let out = &mut *self.out;
        let index = out.cast(CastOp::Trunc, index, Type::I32.with_lanes(lanes));
        let mut bytes = out.times(index, scale.into());
        if base != start {
            let [base, start] = [base, start].map(|pointer| out.cast(CastOp::Bitcast, pointer, Type::I64));
            let skipped = out.binary(BinaryOp::Sub, base, start);
            let skipped = out.cast(CastOp::Trunc, skipped, Type::I32);
            let skipped = out.splat(skipped, lanes);
            bytes = out.binary(BinaryOp::Add, bytes, skipped);
        }
        let index = match base == start && i64::from(scale) == size {
            true => index,
            false => out.binary_with(BinaryOp::LShr, bytes, size.ilog2().into()),
        };
        let index = out.plus(index, offset / size);
        let found = out.inst(Op::Permute, group.element.as_int().with_lanes(lanes), &[entries, index]);
        Some(out.cast(CastOp::Bitcast, found, group.element.with_lanes(lanes)))
    }
}
