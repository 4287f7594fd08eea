//! The result of each arithmetic operation on one lane, for constant folding and the interpreter alike.
//!
//! Values are their bits, zero-extended. Which NaN an operation gives is left open.

use half::f16;
use smallvec::SmallVec;

use crate::{BinaryOp, CastOp, FloatCond, Function, IntCond, Op, Scalar, Type, UnaryOp, Value};

/// The bits in every lane of an instruction whose operands are all [`Op::Const`], where no target could differ.
pub fn fold(function: &Function, op: Op, ty: Type, args: &[Value]) -> Option<u64> {
    let operand = function[*args.first()?].ty;
    let bits: SmallVec<[u64; 3]> = args.iter().map(|&arg| function.as_const(arg)).collect::<Option<_>>()?;
    if matches!(op, Op::Cast(_)) && operand.lanes != ty.lanes { None } else { lane(op, ty, operand, &bits) }
}

/// One lane of the result of type `ty`, where the first of `args` has type `operand`.
///
/// Gives nothing for operations that need more than their operands, such as memory or a target.
pub fn lane(op: Op, ty: Type, operand: Type, args: &[u64]) -> Option<u64> {
    Some(match (op, args) {
        (Op::Unary(op), &[a]) => unary(op, ty, a)?,
        (Op::Binary(op), &[a, b]) => binary(op, ty, a, b),
        (Op::Fma, &[a, b, c]) => fma(ty, a, b, c),
        (Op::ICmp(cond), &[a, b]) => icmp(cond, operand, a, b).into(),
        (Op::FCmp(cond), &[a, b]) => fcmp(cond, operand, a, b).into(),
        (Op::Select, &[0, _, chosen] | &[_, chosen, _]) | (Op::Splat, &[chosen]) => chosen,
        (Op::Cast(op), &[a]) => cast(op, operand, ty, a),
        (Op::PtrAdd, &[a, b]) => a.wrapping_add(b),
        _ => return None,
    })
}

/// The exact value of a float.
pub fn to_f64(ty: Type, bits: u64) -> f64 {
    match ty.scalar {
        Scalar::F16 => f16::from_bits(bits as u16).to_f64(),
        Scalar::F32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

/// `value` rounded to nearest in the float type `ty`.
pub fn from_f64(ty: Type, value: f64) -> u64 {
    match ty.scalar {
        Scalar::F16 => {
            // `half` goes through `f32` or drops low bits. Rounding to odd first makes the second rounding right.
            let near = value as f32;
            let inexact = f64::from(near) != value && !value.is_nan();
            let towards_zero = near.to_bits() - u32::from(f64::from(near).abs() > value.abs());
            f16::from_f32(f32::from_bits(towards_zero | u32::from(inexact))).to_bits().into()
        }
        Scalar::F32 => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    }
}

fn sign_bit(ty: Type) -> u64 {
    1 << (ty.bits() - 1)
}

fn unary(op: UnaryOp, ty: Type, a: u64) -> Option<u64> {
    // `f64` has more than twice the digits of the narrower types, so rounding twice is harmless.
    let float = |operation: fn(f64) -> f64| from_f64(ty, operation(to_f64(ty, a)));
    let unused = 64 - ty.bits();
    Some(match op {
        UnaryOp::Abs => ty.signed(a).unsigned_abs() & ty.ones(),
        UnaryOp::Clz => (a.leading_zeros() - unused).into(),
        UnaryOp::Ctz => a.trailing_zeros().min(ty.bits()).into(),
        UnaryOp::Popcount => a.count_ones().into(),
        UnaryOp::BitReverse => a.reverse_bits() >> unused,
        UnaryOp::FNeg => a ^ sign_bit(ty),
        UnaryOp::FAbs => a & !sign_bit(ty),
        UnaryOp::Sqrt => float(f64::sqrt),
        UnaryOp::Floor => float(f64::floor),
        UnaryOp::Ceil => float(f64::ceil),
        UnaryOp::Trunc => float(f64::trunc),
        UnaryOp::Rint => float(f64::round_ties_even),
        _ => return None,
    })
}

pub fn binary(op: BinaryOp, ty: Type, a: u64, b: u64) -> u64 {
    use BinaryOp::*;
    let width = ty.bits();
    let (sa, sb) = (i128::from(ty.signed(a)), i128::from(ty.signed(b)));
    let saturate = |value: i128| value.clamp(-i128::from(sign_bit(ty)), i128::from(sign_bit(ty) - 1)) as u64;
    let float = |operation: fn(f64, f64) -> f64| from_f64(ty, operation(to_f64(ty, a), to_f64(ty, b)));
    let second_wins = |cond| if fcmp(cond, ty, b, a) || to_f64(ty, a).is_nan() { b } else { a };
    let count = b as u32 & (width - 1);
    let result = match op {
        Add => a.wrapping_add(b),
        Sub => a.wrapping_sub(b),
        Mul => a.wrapping_mul(b),
        UDiv => a / b.max(1),
        URem => a % b.max(1),
        SDiv => sa.checked_div(sb).unwrap_or(sa) as u64,
        SRem => sa.checked_rem(sb).unwrap_or(0) as u64,
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        Shl => a << count,
        LShr => a >> count,
        AShr => (sa >> count) as u64,
        RotL => a << count | a >> ((width - count) % width),
        UMin => a.min(b),
        UMax => a.max(b),
        SMin => sa.min(sb) as u64,
        SMax => sa.max(sb) as u64,
        UMulHi => ((u128::from(a) * u128::from(b)) >> width) as u64,
        SMulHi => ((sa * sb) >> width) as u64,
        UAddSat => a.saturating_add(b).min(ty.ones()),
        USubSat => a.saturating_sub(b),
        SAddSat => saturate(sa + sb),
        SSubSat => saturate(sa - sb),
        FAdd => float(|a, b| a + b),
        FSub => float(|a, b| a - b),
        FMul => float(|a, b| a * b),
        FDiv => float(|a, b| a / b),
        FMin => second_wins(FloatCond::OLt),
        FMax => second_wins(FloatCond::OGt),
        CopySign => a & !sign_bit(ty) | b & sign_bit(ty),
    };
    result & ty.ones()
}

pub fn fma(ty: Type, a: u64, b: u64, c: u64) -> u64 {
    let [a, b, c] = [a, b, c].map(|bits| to_f64(ty, bits));
    match ty.scalar {
        Scalar::F32 => (a as f32).mul_add(b as f32, c as f32).to_bits().into(),
        _ => from_f64(ty, a.mul_add(b, c)),
    }
}

pub fn icmp(cond: IntCond, ty: Type, a: u64, b: u64) -> bool {
    use IntCond::*;
    let order = if cond.is_signed() { ty.signed(a).cmp(&ty.signed(b)) } else { a.cmp(&b) };
    match cond {
        Eq => order.is_eq(),
        Ne => order.is_ne(),
        ULt | SLt => order.is_lt(),
        ULe | SLe => order.is_le(),
        UGt | SGt => order.is_gt(),
        UGe | SGe => order.is_ge(),
    }
}

fn fcmp(cond: FloatCond, ty: Type, a: u64, b: u64) -> bool {
    use FloatCond::*;
    let Some(order) = to_f64(ty, a).partial_cmp(&to_f64(ty, b)) else { return cond >= UNe };
    match cond {
        OEq | UEq => order.is_eq(),
        ONe | UNe => order.is_ne(),
        OLt | ULt => order.is_lt(),
        OLe | ULe => order.is_le(),
        OGt | UGt => order.is_gt(),
        OGe | UGe => order.is_ge(),
        Ord => true,
        Uno => false,
    }
}

fn cast(op: CastOp, from: Type, to: Type, a: u64) -> u64 {
    let integer_to_float = |value: i128| match to.scalar {
        Scalar::F32 => (value as f32).to_bits().into(),
        _ => from_f64(to, value as f64),
    };
    let result = match op {
        CastOp::Trunc | CastOp::ZExt | CastOp::Bitcast | CastOp::Space => a,
        CastOp::SExt => from.signed(a) as u64,
        CastOp::FloatToFloat => from_f64(to, to_f64(from, a)),
        CastOp::FloatToSigned | CastOp::FloatToUnsigned => to_f64(from, a) as i128 as u64,
        CastOp::SignedToFloat => integer_to_float(from.signed(a).into()),
        CastOp::UnsignedToFloat => integer_to_float(a.into()),
    };
    result & to.ones()
}
