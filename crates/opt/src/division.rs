//! Divides with a reciprocal, where the specification allows 2.5 ulp and exact division would take a branch.

use weft_ir::{BinaryOp, Builder, Flags, FloatCond, Function, Op, Type, UnaryOp, Value};

use crate::edit::rewrite;

/// Needs a machine whose reciprocal estimate is good to an ulp.
pub fn estimate_quotients(function: &mut Function) {
    rewrite(function, |builder, value| {
        let inst = &builder.function[value];
        let (flags, &[a, b]) = (inst.flags, &inst.args[..]) else { return None };
        let is_loose = flags.intersects(Flags::LOOSE | Flags::FAST_MATH);
        (inst.op == Op::Binary(BinaryOp::FDiv) && inst.ty == Type::F32 && is_loose)
            .then(|| quotient(builder, a, b, flags))
    });
}

fn quotient(builder: &mut Builder, mut a: Value, mut b: Value, flags: Flags) -> Value {
    let is_fast = flags.contains(Flags::FAST_MATH);
    let known = builder.function.as_const(b).map(|bits| f32::from_bits(bits as u32));
    let reciprocal = match known.filter(|b| b.is_normal() && b.recip().is_normal()) {
        Some(b) if b.to_bits() << 9 == 0 => {
            let exact = builder.float(Type::F32, b.recip().into());
            return builder.binary(BinaryOp::FMul, a, exact);
        }
        Some(b) => builder.float(Type::F32, b.recip().into()),
        None => {
            // Fast math leaves the result open for a divisor that is not normal, or whose reciprocal is not.
            if !is_fast {
                let factor = scale(builder, b);
                [a, b] = [a, b].map(|operand| builder.binary(BinaryOp::FMul, operand, factor));
            }
            builder.flagged(Op::Unary(UnaryOp::RecipEstimate), Type::F32, &[b], Flags::NORMAL_OPERAND)
        }
    };
    let rough = builder.binary(BinaryOp::FMul, a, reciprocal);
    if is_fast {
        return rough;
    }
    // One correction makes whole quotients exact. Zeros, infinities and NaN would only be spoilt by it.
    let negated = builder.unary(UnaryOp::FNeg, rough);
    let rest = builder.inst(Op::Fma, Type::F32, &[negated, b, a]);
    let better = builder.inst(Op::Fma, Type::F32, &[rest, reciprocal, rough]);
    let differs = builder.fcmp(FloatCond::ONe, better, rough);
    builder.select(differs, better, rough)
}

/// A power of two that makes `divisor` and its reciprocal normal.
fn scale(builder: &mut Builder, divisor: Value) -> Value {
    let [least, most, up, down, one] = [-126, 126, 24, -2, 0].map(|power| builder.float(Type::F32, 2f64.powi(power)));
    let size = builder.unary(UnaryOp::FAbs, divisor);
    let (is_tiny, is_huge) = (builder.fcmp(FloatCond::OLt, size, least), builder.fcmp(FloatCond::OLt, most, size));
    let factor = builder.select(is_huge, down, one);
    builder.select(is_tiny, up, factor)
}
