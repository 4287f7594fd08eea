//! Tests both ends of an interval with one comparison.

use weft_ir::{BinaryOp, Function, IntCond, Op, Value};

use crate::edit::rewrite;

/// Turns `low <= x && x <= high` with constant ends, and its negation, into a test of `x - low`.
///
/// This saves scalar code a branch. It hides the range of `x` from the analyses, so it comes after them.
pub fn join_bounds(function: &mut Function) {
    rewrite(function, |builder, value| {
        let inst = &builder.function[value];
        let Op::Binary(op @ (BinaryOp::And | BinaryOp::Or)) = inst.op else { return None };
        let outside = op == BinaryOp::Or;
        let [a, b] = [0, 1].map(|side| Bound::of(builder.function, inst.args[side], outside));
        let (a, b) = (a?, b?);
        let (low, high) = if a.is_upper { (b, a) } else { (a, b) };
        if (low.of, low.is_signed) != (high.of, high.is_signed) || low.is_upper || !high.is_upper || low.at > high.at {
            return None;
        }
        let beyond = builder.binary_with(BinaryOp::Sub, low.of, low.at as i64);
        let cond = if outside { IntCond::UGt } else { IntCond::ULe };
        Some(builder.icmp_with(cond, beyond, (high.at - low.at) as i64))
    });
}

/// The least or greatest value that an integer may have.
struct Bound {
    of: Value,
    at: i128,
    is_upper: bool,
    is_signed: bool,
}

impl Bound {
    fn of(function: &Function, condition: Value, negated: bool) -> Option<Self> {
        use IntCond::*;
        let inst = &function[function.resolve(condition)];
        let Op::ICmp(cond) = inst.op else { return None };
        let (of, bits) = (function.resolve(inst.args[0]), function.as_const(inst.args[1])?);
        let (is_upper, inwards) = match if negated { cond.negated() } else { cond } {
            ULt | SLt => (true, -1),
            ULe | SLe => (true, 0),
            UGt | SGt => (false, 1),
            UGe | SGe => (false, 0),
            Eq | Ne => return None,
        };
        let (ty, is_signed) = (function[of].ty, cond.is_signed());
        let limit = if is_signed { i128::from(ty.signed(bits)) } else { i128::from(bits) };
        ty.is_int().then_some(Self { of, at: limit + inwards, is_upper, is_signed })
    }
}
