//! Sub-group operations. A kernel that has them runs one vector at a time, and that vector is the sub-group.

use weft_ir::{BinaryOp, Type, Value};

use super::{Emitter, Part};

impl Emitter<'_, '_, '_> {
    pub(super) fn sub_group_shuffle(&mut self, value: Value) -> Value {
        let inst = &self.source[value];
        if self.shape(inst.args[0]).is_uniform() {
            return self.scalar(inst.args[0], 0);
        }
        let (vector, lane) = (self.vector(inst.args[0], Part::FIRST), self.narrowest(inst.args[1], Part::FIRST));
        self.out.permute(vector, lane)
    }

    pub(super) fn ballot(&mut self, value: Value) -> Value {
        let votes = self.vector(self.source[value].args[0], Part::FIRST);
        let votes = self.mask_of(Part::FIRST).map_or(votes, |mask| self.out.binary(BinaryOp::And, mask, votes));
        match self.out.function.as_const(votes) {
            Some(vote) => self.out.function.bits(Type::I64, vote * (u64::MAX >> (64 - self.layout.lanes))),
            None => self.out.bits_of(votes),
        }
    }
}
