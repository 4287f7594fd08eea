//! Operations that work lane by lane.

use strum::IntoEnumIterator;
use weft_ir::{BinaryOp, CastOp, FloatCond, IntCond, Op, Type, UnaryOp, eval};

use crate::suite::{FLOATS, INTS, POINTER, Suite, check, stored_types};

fn types(suite: &mut Suite, float: bool) -> Vec<Type> {
    let scalars: &[Type] = if float { &FLOATS } else { &INTS };
    scalars.iter().flat_map(|&ty| suite.widths(ty)).collect()
}

#[test]
fn unary() {
    check(|suite| {
        for op in UnaryOp::iter().filter(|&op| op < UnaryOp::SqrtEstimate) {
            if matches!(op, UnaryOp::RecipEstimate | UnaryOp::RsqrtEstimate) {
                for ty in [1, 2, 4, 8, 16, 32].map(|lanes| Type::F32.with_lanes(lanes)) {
                    let isa = suite.isa;
                    let estimate =
                        move |a: &[u64]| Some(isa.estimate(op, f32::from_bits(a[0] as u32)).to_bits().into());
                    suite.lanewise(Op::Unary(op), ty, &[ty], estimate);
                }
            } else {
                types(suite, op.is_float()).into_iter().for_each(|ty| suite.evaluated(Op::Unary(op), ty, &[ty]));
            }
        }
    });
}

#[test]
fn binary() {
    check(|suite| {
        for op in BinaryOp::iter() {
            types(suite, op.is_float()).into_iter().for_each(|ty| suite.evaluated(Op::Binary(op), ty, &[ty, ty]));
        }
        for op in [BinaryOp::And, BinaryOp::Or, BinaryOp::Xor] {
            suite.widths(Type::BOOL).into_iter().for_each(|ty| suite.evaluated(Op::Binary(op), ty, &[ty, ty]));
        }
        for ty in suite.widths(POINTER) {
            suite.evaluated(Op::PtrAdd, ty, &[ty, ty.as_int()]);
        }
    });
}

#[test]
fn binary_with_a_constant() {
    use BinaryOp::*;
    check(|suite| {
        for op in [UDiv, SDiv, URem, SRem, Shl, AShr, RotL, FMin, FMax] {
            for ty in types(suite, op.is_float()) {
                let floats = [0.0, -0.0, 1.0, f64::NAN].map(|value| eval::from_f64(ty, value));
                let bits = suite.rng.choice(if op.is_float() { floats } else { [0, 7, 70, ty.ones()] }).unwrap();
                let expect =
                    move |args: &[Vec<u64>]| args[0].iter().map(|&a| Some(eval::binary(op, ty, a, bits))).collect();
                suite.case((op, bits), &[ty], |b, args| b.binary_with(op, args[0], bits as i64), expect);
            }
        }
    });
}

#[test]
fn products_and_sums() {
    check(|suite| {
        for ty in types(suite, true) {
            let fused = suite.isa.has_fused_mul_add();
            suite.evaluated(Op::Fma, ty, &[ty; 3]);
            suite.lanewise(Op::MulAdd, ty, &[ty; 3], move |args| {
                let apart =
                    eval::binary(BinaryOp::FAdd, ty, eval::binary(BinaryOp::FMul, ty, args[0], args[1]), args[2]);
                Some(if fused { eval::fma(ty, args[0], args[1], args[2]) } else { apart })
            });
            // The error of a product is zero unless it is contracted into the difference.
            let error = |b: &mut weft_ir::Builder, args: &[_]| {
                let product = b.binary(BinaryOp::FMul, args[0], args[0]);
                b.binary(BinaryOp::FSub, product, args[0])
            };
            let apart = move |a| Some(eval::binary(BinaryOp::FSub, ty, eval::binary(BinaryOp::FMul, ty, a, a), a));
            suite.case("uncontracted", &[ty], error, move |args| args[0].iter().copied().map(apart).collect());
        }
    });
}

#[test]
fn comparisons_and_choices() {
    check(|suite| {
        let bools = |ty: Type| Type::BOOL.with_lanes(ty.lanes);
        for op in IntCond::iter().map(Op::ICmp).chain(FloatCond::iter().map(Op::FCmp)) {
            types(suite, matches!(op, Op::FCmp(_)))
                .into_iter()
                .for_each(|ty| suite.evaluated(op, bools(ty), &[ty, ty]));
        }
        for ty in suite.widths(POINTER) {
            suite.evaluated(Op::ICmp(IntCond::ULt), bools(ty), &[ty, ty]);
        }
        for scalar in stored_types().chain([Type::BOOL]) {
            for ty in suite.widths(scalar).into_iter().chain([scalar.with_lanes(64)]) {
                suite.evaluated(Op::Select, ty, &[bools(ty), ty, ty]);
                suite.evaluated(Op::Select, ty, &[Type::BOOL, ty, ty]);
            }
        }
    });
}

fn is_cast(op: CastOp, from: Type, to: Type) -> bool {
    match op {
        CastOp::Trunc => from.is_int() && to.is_int() && to.bits() < from.bits(),
        CastOp::ZExt | CastOp::SExt => (from.is_int() || from.is_bool()) && to.is_int() && to.bits() > from.bits(),
        CastOp::FloatToFloat => from.is_float() && to.is_float(),
        CastOp::FloatToSigned | CastOp::FloatToUnsigned => from.is_float() && to.is_int(),
        CastOp::SignedToFloat | CastOp::UnsignedToFloat => from.is_int() && to.is_float(),
        CastOp::Bitcast => from.bits() == to.bits(),
        CastOp::Space => from.is_ptr() && to.is_ptr(),
    }
}

#[test]
fn casts() {
    check(|suite| {
        for (op, from) in CastOp::iter().flat_map(|op| stored_types().chain([Type::BOOL]).map(move |from| (op, from))) {
            let targets = stored_types().chain([Type::ptr(weft_ir::Space::Generic)]);
            for to in targets.filter(|&to| to != from && is_cast(op, from, to)) {
                for from in suite.widths(from) {
                    let (to, limit) = (to.with_lanes(from.lanes), 2f64.powi(to.bits() as i32));
                    let defined = move |bits| match op {
                        CastOp::FloatToSigned => {
                            (-limit / 2.0..limit / 2.0).contains(&eval::to_f64(from, bits).trunc())
                        }
                        CastOp::FloatToUnsigned => (0.0..limit).contains(&eval::to_f64(from, bits).trunc()),
                        _ => true,
                    };
                    let op = Op::Cast(op);
                    suite.lanewise(op, to, &[from], move |a| eval::lane(op, to, from, a).filter(|_| defined(a[0])));
                }
            }
        }
    });
}
