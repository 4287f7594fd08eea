//! Finds the estimates whose operand is never subnormal. Allowing for one triples their cost.

use weft_ir::{BinaryOp, Flags, Function, Op, Type, UnaryOp, Value};

/// How many operations deep an operand is looked into.
const DEPTH: u32 = 8;

/// What holds for a float that is not NaN.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Least {
    Anything,
    Zero,
    /// It is positive, and not subnormal.
    Normal,
}

pub fn mark(function: &mut Function) {
    for value in function.reachable_insts().collect::<Vec<_>>() {
        let inst = &function[value];
        if matches!(inst.op, Op::Unary(UnaryOp::SqrtEstimate | UnaryOp::RsqrtEstimate | UnaryOp::Log2Estimate))
            && inst.ty == Type::F32
            && least(function, inst.args[0], DEPTH) == Least::Normal
        {
            function[value].flags |= Flags::NORMAL_OPERAND;
        }
    }
}

fn least(function: &Function, value: Value, depth: u32) -> Least {
    let inst = &function[value];
    let of = |index: usize| least(function, inst.args[index], depth - 1);
    let sum = |a: Least, b: Least| if a.min(b) == Least::Anything { Least::Anything } else { a.max(b) };
    let product = || if inst.args[0] == inst.args[1] { Least::Zero } else { Least::Anything };
    match inst.op {
        Op::Const(bits) if f32::from_bits(bits as u32) >= f32::MIN_POSITIVE => Least::Normal,
        Op::Const(0) | Op::Unary(UnaryOp::FAbs) => Least::Zero,
        _ if depth == 0 => Least::Anything,
        Op::Binary(BinaryOp::FMul) => product(),
        Op::Binary(BinaryOp::FAdd) => sum(of(0), of(1)),
        Op::Fma => sum(product(), of(2)),
        // The other operand is the result if one is NaN, so only a constant counts.
        Op::Binary(BinaryOp::FMax) if function.as_const(inst.args[1]).is_some() => of(1),
        Op::Select => of(1).min(of(2)),
        _ => Least::Anything,
    }
}
