//! Lines up the operands of instructions that do the same to different elements.

use weft_ir::{Args, Function, Op, Value};
use weft_opt::analysis::alias::split_offset;

/// Whether an operation treats all lanes of its operands alike, and each on its own.
pub fn is_lanewise(op: Op) -> bool {
    use Op::*;
    matches!(op, Unary(_) | Binary(_) | Fma | MulAdd | ICmp(_) | FCmp(_) | Select | Cast(_))
}

/// For each operand of one operation, its values in all of `insts`. Those that commute are put in a like order.
pub fn operand_tuples(function: &Function, insts: &[Value]) -> Vec<Args> {
    let model = &function[insts[0]];
    let commutes = match model.op {
        Op::Binary(op) => op.is_commutative(),
        op => matches!(op, Op::Fma | Op::MulAdd),
    };
    let mut tuples = vec![Args::new(); model.args.len()];
    for &inst in insts {
        let mut args = function[inst].args.clone();
        let score =
            |order: [usize; 2]| (0..2).map(|at| likeness(function, args[order[at]], model.args[at], 3)).sum::<u32>();
        if commutes && score([1, 0]) > score([0, 1]) {
            args.swap(0, 1);
        }
        tuples.iter_mut().zip(args).for_each(|(tuple, arg)| tuple.push(arg));
    }
    tuples
}

fn likeness(function: &Function, a: Value, b: Value, depth: u32) -> u32 {
    let (x, y) = (&function[a], &function[b]);
    match (x.op, y.op) {
        _ if a == b => 2 + depth,
        (Op::Const(_), Op::Const(_)) | (Op::Param, Op::Param) => 1,
        (Op::Load(_), Op::Load(_)) => {
            1 + u32::from(split_offset(function, x.args[0]).0 == split_offset(function, y.args[0]).0)
        }
        _ if x.op != y.op || x.args.is_empty() || depth == 0 => 0,
        _ => 1 + y.args.iter().map(|&other| likeness(function, x.args[0], other, depth - 1)).max().unwrap_or(0),
    }
}
