//! Rules for floats. Each holds for every operand, so none needs the program's leave.

use weft_ir::BinaryOp::{self, *};
use weft_ir::{CastOp, FloatCond, Op, Scalar, Type, UnaryOp, Value, eval};

use super::editor::{Editor, Node};

impl Editor<'_> {
    fn float(&self, value: Value) -> Option<f64> {
        Some(eval::to_f64(self.ty(value), self.constant(value)?))
    }

    fn negated(&self, value: Value) -> Option<Value> {
        self.operands(value, Op::Unary(UnaryOp::FNeg)).map(|[a]| a)
    }

    pub(super) fn unary(&mut self, op: UnaryOp, a: Value) -> Option<Value> {
        use UnaryOp::*;
        match (op, self.op(a)) {
            (Abs, _) => self.range(a).is_non_negative().then_some(a),
            (FNeg, _) => self.negated(a),
            (FAbs, Op::Unary(FAbs | FNeg) | Op::Binary(CopySign)) => {
                Some(self.inst(Op::Unary(FAbs), self.ty(a), &[self.function[a].args[0]]))
            }
            (Floor | Ceil | Trunc | Rint, Op::Unary(Floor | Ceil | Trunc | Rint))
            | (Floor | Ceil | Trunc | Rint, Op::Cast(CastOp::SignedToFloat | CastOp::UnsignedToFloat)) => Some(a),
            _ => None,
        }
    }

    pub(super) fn float_binary(&mut self, op: BinaryOp, node: Node) -> Option<Value> {
        let ([a, b, _], ty) = (node.args, node.ty);
        let Some(number) = self.float(b) else {
            return match (op, self.negated(a), self.negated(b)) {
                (FAdd, _, Some(b)) => Some(self.flagged(FSub, a, b, node.flags)),
                (FAdd, Some(a), _) => Some(self.flagged(FSub, b, a, node.flags)),
                (FSub, _, Some(b)) => Some(self.flagged(FAdd, a, b, node.flags)),
                (FMul | FDiv, Some(a), Some(b)) => Some(self.flagged(op, a, b, node.flags)),
                (FMin | FMax | CopySign, ..) if a == b => Some(a),
                _ => None,
            };
        };
        match op {
            FAdd | FSub => (number == 0.0 && number.is_sign_negative() == (op == FAdd)).then_some(a),
            FMul if number == 1.0 => Some(a),
            FMul if number == -1.0 => Some(self.inst(Op::Unary(UnaryOp::FNeg), ty, &[a])),
            FDiv => {
                let reciprocal = eval::from_f64(ty, 1.0 / number);
                let is_power_of_two = number.is_normal() && number.to_bits() << 12 == 0;
                let exact = is_power_of_two && eval::to_f64(ty, reciprocal) * number == 1.0;
                exact.then(|| self.flagged_with(FMul, a, reciprocal, node.flags))
            }
            _ => None,
        }
    }

    pub(super) fn fma(&mut self, node: Node) -> Option<Value> {
        let [a, b, c] = node.args;
        match (self.float(b), self.float(c)) {
            (Some(1.0), _) => Some(self.flagged(FAdd, a, c, node.flags)),
            (Some(-1.0), _) => Some(self.flagged(FSub, c, a, node.flags)),
            (_, Some(zero)) if zero == 0.0 && zero.is_sign_negative() => Some(self.flagged(FMul, a, b, node.flags)),
            _ => None,
        }
    }

    pub(super) fn float_compare(&mut self, cond: FloatCond, node: Node) -> Option<Value> {
        let operands = self.as_singles(&node.args[..2])?;
        Some(self.inst(Op::FCmp(cond), node.ty, &operands))
    }

    /// Narrows a float. One operation on widened singles gives the same when done in single precision, since a double
    /// has more than twice the digits. This undoes most of what a literal such as `0.5` costs.
    pub(super) fn round_float(&mut self, a: Value, to: Type) -> Option<Value> {
        let inst = self.function[a].clone();
        match inst.op {
            Op::Cast(CastOp::FloatToFloat) if self.ty(inst.args[0]).bits() < inst.ty.bits() => {
                Some(self.cast(CastOp::FloatToFloat, inst.args[0], to))
            }
            Op::Binary(FAdd | FSub | FMul | FDiv) | Op::Unary(UnaryOp::Sqrt | UnaryOp::FNeg | UnaryOp::FAbs)
                if to.scalar == Scalar::F32 =>
            {
                let operands = self.as_singles(&inst.args)?;
                Some(self.inst(inst.op, to, &operands))
            }
            _ => None,
        }
    }

    /// The singles that these doubles equal, if all have one.
    fn as_singles(&mut self, doubles: &[Value]) -> Option<weft_ir::Args> {
        let single = Type::F32.with_lanes(self.ty(doubles[0]).lanes);
        let is_single = |&value: &Value| match self.float(value) {
            Some(number) => f64::from(number as f32) == number,
            None => self.as_cast(value, CastOp::FloatToFloat).is_some_and(|inner| self.ty(inner) == single),
        };
        (self.ty(doubles[0]).scalar == Scalar::F64 && doubles.iter().all(is_single))
            .then(|| doubles.iter().map(|&value| self.cast(CastOp::FloatToFloat, value, single)).collect())
    }
}
