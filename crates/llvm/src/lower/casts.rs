//! Conversions between types.

use llvm_sys::LLVMOpcode::{self, *};
use weft_ir::{BinaryOp, CastOp, FloatCond, Scalar, Type, UnaryOp};

use super::Emitter;
use super::registers::{Parts, Val};
use crate::builder::{Node, Ty};

impl Emitter<'_> {
    /// Converts each lane of `a` to `to`.
    pub(super) fn cast(&self, op: CastOp, a: &Val, to: Scalar) -> Val {
        use CastOp::*;
        use Scalar::{F16, F32, F64, I32};
        let (from, ty) = (a.ty.scalar, Type { scalar: to, ..a.ty });
        let plain = |opcode| self.convert(opcode, a, ty);
        match op {
            _ if from == to => a.clone(),
            Space if self.target.is_ptx() => self.change_space(a, ty),
            Bitcast | Space => self.bitcast(a, ty),
            Trunc | ZExt | SExt => self.resize(a, to.bits(), op == SExt),
            FloatToFloat | FloatToSigned | FloatToUnsigned if from == F16 => {
                let halves = a.map(|part| self.b.bitcast(part, self.b.float(16).vector(part.lanes())));
                self.cast(op, &self.convert(LLVMFPExt, &halves, Type { scalar: F32, ..ty }), to)
            }
            FloatToFloat if from == F64 && to == F16 => self.cast(op, &self.round_to_odd(a), to),
            FloatToFloat if to == F16 => self.regrouped(a, ty, false, |floats, ints| {
                self.b.bitcast(self.b.cast(LLVMFPTrunc, floats, self.b.float(16).vector(ints.lanes())), ints)
            }),
            FloatToFloat => plain(if to == F64 { LLVMFPExt } else { LLVMFPTrunc }),
            FloatToSigned | FloatToUnsigned if to.bits() < 32 => {
                self.resize(&self.cast(FloatToSigned, a, I32), to.bits(), false)
            }
            // Out of range, these give poison.
            FloatToSigned => plain(LLVMFPToSI).map(|part| self.b.freeze(part)),
            FloatToUnsigned => plain(LLVMFPToUI).map(|part| self.b.freeze(part)),
            // An integer that a float rounds is infinite as a half.
            SignedToFloat | UnsignedToFloat if to == F16 => self.cast(FloatToFloat, &self.cast(op, a, F32), to),
            SignedToFloat | UnsignedToFloat if from.bits() < 32 => {
                self.cast(SignedToFloat, &self.resize(a, 32, op == SignedToFloat), to)
            }
            SignedToFloat => plain(LLVMSIToFP),
            UnsignedToFloat => plain(LLVMUIToFP),
        }
    }

    /// Truncates or extends integers or conditions.
    pub(super) fn resize(&self, a: &Val, bits: u32, signed: bool) -> Val {
        let ty = Type::int(bits).with_lanes(a.ty.lanes);
        if a.ty.is_bool() {
            let part = self.part_type(ty, bits);
            return Val::new(ty, self.conditions(a, bits).iter().map(|&c| self.b.resize(c, part, signed)).collect());
        }
        // Given all the registers that become one, LLVM packs them together.
        self.regrouped(a, ty, bits < a.unit, |part, to| self.b.resize(part, to, signed))
    }

    fn convert(&self, opcode: LLVMOpcode, a: &Val, ty: Type) -> Val {
        self.regrouped(a, ty, false, |part, to| self.b.cast(opcode, part, to))
    }

    /// Converts runs of lanes that fill a register of the wider type, or of the result's type if `by_result`.
    fn regrouped(&self, a: &Val, ty: Type, by_result: bool, convert: impl Fn(Node, Ty) -> Node) -> Val {
        let to = self.part_type(ty, ty.bits());
        let size = if by_result { to.lanes() } else { to.lanes().min(a.part_lanes()) };
        let parts: Parts = self.split(a, size).iter().map(|&part| convert(part, to.lane().vector(size))).collect();
        self.assemble(ty, ty.bits(), &parts)
    }

    /// The float next to each double whose last bit is set if it is inexact, so that it can be rounded again.
    fn round_to_odd(&self, doubles: &Val) -> Val {
        let near = self.cast(CastOp::FloatToFloat, doubles, Scalar::F32);
        let back = self.cast(CastOp::FloatToFloat, &near, Scalar::F64);
        let [rounded, exact] = [&back, doubles].map(|value| self.unary(UnaryOp::FAbs, value));
        let one_if = |cond| self.resize(&self.fcmp(cond, &rounded, &exact), 32, false);
        let towards_zero = self.binary(BinaryOp::Sub, &self.bitcast(&near, near.ty.as_int()), &one_if(FloatCond::OGt));
        self.bitcast(&self.binary(BinaryOp::Or, &towards_zero, &one_if(FloatCond::ONe)), near.ty)
    }

    /// The same bits as a type of the same total size. Neither type is a vector of conditions.
    pub(super) fn bitcast(&self, a: &Val, ty: Type) -> Val {
        let (b, to) = (self.b, self.part_type(ty, ty.bits()));
        let change = |part: Node| match (part.ty() == b.pointer(), to == b.pointer()) {
            (true, false) => b.bitcast(b.cast(LLVMPtrToInt, part, b.int(64)), to),
            (false, true) => b.cast(LLVMIntToPtr, b.bitcast(part, b.int(64)), to),
            _ => b.bitcast(part, to),
        };
        Val::new(ty, a.map(change).parts)
    }
}
