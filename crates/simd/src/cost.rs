//! Rough costs, for choosing between plans.

use weft_ir::{BinaryOp, Op, UnaryOp};

/// Whether an arithmetic operation takes many cycles.
pub fn is_slow(op: Op) -> bool {
    use BinaryOp::*;
    matches!(op, Op::Unary(UnaryOp::Sqrt) | Op::Binary(UDiv | SDiv | URem | SRem | FDiv))
}
