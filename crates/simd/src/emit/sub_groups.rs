//! Sub-group operations. A kernel that has them runs one vector at a time, and that vector is the sub-group.

use weft_ir::{BinaryOp, CastOp, IntCond, Op, Type, Value};

use super::{Emitter, Part};

impl Emitter<'_, '_, '_> {
    pub(super) fn sub_group_shuffle(&mut self, value: Value) -> Value {
        let (inst, lanes) = (&self.source[value], self.layout.lanes);
        if self.shape(inst.args[0]).is_uniform() {
            return self.scalar(inst.args[0], 0);
        }
        let (vector, lane) = (self.vector(inst.args[0], Part::FIRST), self.narrowest(inst.args[1], Part::FIRST));
        let out = &mut *self.out;
        let bits = match inst.ty.is_bool() {
            true => out.cast(CastOp::SExt, vector, Type::I32.with_lanes(lanes)),
            false => out.cast(CastOp::Bitcast, vector, inst.ty.as_int().with_lanes(lanes)),
        };
        let ty = out.ty(bits);
        let found = if out.ty(lane).is_vector() {
            out.inst(Op::Permute, ty, &[bits, lane])
        } else {
            let lane = out.binary_with(BinaryOp::And, lane, i64::from(lanes) - 1);
            out.extract_at(bits, lane)
        };
        let result = inst.ty.with_lanes(out.ty(found).lanes);
        if inst.ty.is_bool() { out.icmp_with(IntCond::Ne, found, 0) } else { out.cast(CastOp::Bitcast, found, result) }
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
