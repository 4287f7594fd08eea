//! Compares expressions that value numbering cannot merge, because neither dominates the other.

use weft_ir::{Function, Value};

/// The most instructions that one comparison looks at.
const FUEL: u32 = 24;

/// Whether two values are made from the same ones by the same pure operations, whatever their flags.
pub fn are_equal(function: &Function, a: Value, b: Value) -> bool {
    compare(function, a, b, &mut { FUEL })
}

fn compare(function: &Function, a: Value, b: Value, fuel: &mut u32) -> bool {
    if a == b || *fuel == 0 {
        return a == b;
    }
    *fuel -= 1;
    let (first, second) = (&function[a], &function[b]);
    let mut all_equal = |x: &[Value], y: &[Value]| x.iter().zip(y).all(|(&a, &b)| compare(function, a, b, fuel));
    (first.op, first.ty) == (second.op, second.ty)
        && first.op.is_pure()
        && (all_equal(&first.args, &second.args)
            || matches!(first.op, weft_ir::Op::Binary(op) if op.is_commutative())
                && all_equal(&first.args, &[second.args[1], second.args[0]]))
}
