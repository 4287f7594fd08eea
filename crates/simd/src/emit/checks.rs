//! The requests of a checked kernel, which a whole vector makes at once.

use weft_ir::{Args, Memory, Type, Value};

use super::Emitter;

impl Emitter<'_, '_, '_> {
    pub(super) fn check(&mut self, value: Value) -> Args {
        let (inst, lanes) = (&self.source[value], self.layout.lanes);
        let (row, memory) = (inst.ty.with_lanes(lanes), Memory::aligned(8));
        let rows = self.out.function.add_slot("", u64::from(row.bytes()) * inst.args.len() as u64, 64);
        let (rows, count) = (self.out.function.slot_address(rows), self.out.int(Type::I64, lanes.into()));
        let parts = self.parts();
        let request = |part| {
            for (index, &arg) in (0..).zip(&inst.args) {
                let (words, place) = (self.vector(arg, part), self.out.plus(rows, index * i64::from(row.bytes())));
                self.out.store(place, words, memory);
            }
            let all = self.out.function.bits(Type::I64, u64::MAX >> (64 - lanes));
            let mask = self.mask_of(part).filter(|_| lanes > 1).map_or(all, |mask| self.out.bits_of(mask));
            self.out.inst(inst.op, inst.ty, &[rows, count, mask]);
            self.out.load(row, rows, memory)
        };
        parts.into_iter().map(request).collect()
    }
}
