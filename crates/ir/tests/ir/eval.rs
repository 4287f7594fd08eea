use strum::IntoEnumIterator;
use weft_ir::{FloatCond, FuncId, Function, IntCond, Op, Terminator, Type, eval};

use crate::module;

/// An instruction on constants, and the constant that it gives.
const KNOWN: &[(&str, &str)] = &[
    ("add i8 200, i8 100", "i8 44"),
    ("sdiv i32 -7, i32 2", "i32 -3"),
    ("srem i32 -7, i32 2", "i32 -1"),
    ("udiv i32 7, i32 0", "i32 7"),
    ("urem i32 7, i32 0", "i32 0"),
    ("sdiv i64 0x8000000000000000, i64 -1", "i64 0x8000000000000000"),
    ("srem i8 -128, i8 -1", "i8 0"),
    ("shl i32 1, i32 33", "i32 2"),
    ("ashr i16 -256, i16 4", "i16 -16"),
    ("lshr i16 -256, i16 4", "i16 0x0ff0"),
    ("rotl i8 0x81, i8 1", "i8 3"),
    ("rotl i64 5, i64 64", "i64 5"),
    ("umulhi i64 -1, i64 -1", "i64 -2"),
    ("smulhi i32 -2, i32 3", "i32 -1"),
    ("saddsat i8 100, i8 100", "i8 127"),
    ("ssubsat i64 0x8000000000000000, i64 1", "i64 0x8000000000000000"),
    ("uaddsat i16 65535, i16 1", "i16 65535"),
    ("usubsat i32 1, i32 2", "i32 0"),
    ("abs i8 -128", "i8 128"),
    ("clz i16 1", "i16 15"),
    ("ctz i32 0", "i32 32"),
    ("bitreverse i8 6", "i8 0x60"),
    ("rint f32 2.5", "f32 2"),
    ("ceil f64 -0.5", "f64 -0.0"),
    ("sqrt f32 2", "f32 0x3fb504f3"),
    ("fdiv f16 1, f16 3", "f16 0x3555"),
    ("fmin f32 nan, f32 1", "f32 1"),
    ("fmax f32 1, f32 nan", "f32 1"),
    ("fmin f32 0, f32 -0.0", "f32 0"),
    ("copysign f16 2, f16 -0.0", "f16 -2"),
    // (1 + 2^-12)^2 - 1 keeps its last term only if it is rounded once.
    ("fma f32 0x3f800800, f32 0x3f800800, f32 -1", "f32 0x3a000400"),
    // 1 + 2^-11 + 2^-40 is just above a tie, which rounding to `f32` first would make exact.
    ("floattofloat f64 0x3ff0020000001000", "f16 0x3c01"),
    ("floattofloat f64 1e300", "f16 inf"),
    ("floattofloat f32 65519", "f16 65504"),
    // 2^63 + 2^39 + 1 is just above a tie, which rounding to `f64` first would make exact.
    ("unsignedtofloat i64 0x8000008000000001", "f32 0x5f000001"),
    ("signedtofloat i8 -1", "f64 -1"),
    ("floattosigned f32 -1.9", "i32 -1"),
    ("floattounsigned f64 18446744073709549568", "i64 0xfffffffffffff800"),
    ("sext bool true", "i16 -1"),
    ("icmp.slt i8 -1, i8 0", "bool true"),
    ("icmp.ult i8 -1, i8 0", "bool false"),
    ("fcmp.one f32 nan, f32 0", "bool false"),
    ("fcmp.oeq f64 0, f64 -0.0", "bool true"),
    ("select bool false, i32 1, i32 2", "i32 2"),
];

#[test]
fn operations_give_known_values() {
    for (inst, result) in KNOWN {
        let (ty, _) = result.split_once(' ').unwrap();
        let module = module(&format!("fn @f export () -> {ty} {{\nx: {ty} = {inst}\nreturn {result}\n}}"));
        let function = &module.functions[FuncId::default()];
        let entry = &function[Function::ENTRY];
        let (parsed, Terminator::Return(expected)) = (&function[entry.insts[0]], &entry.terminator) else {
            unreachable!()
        };
        assert_eq!(eval::fold(function, parsed.op, parsed.ty, &parsed.args), function.as_const(expected[0]), "{inst}");
    }
}

#[test]
fn negated_and_swapped_conditions_agree_with_evaluation() {
    let pairs = |values: [u64; 3]| values.into_iter().flat_map(move |a| values.map(|b| (a, b)));
    for cond in IntCond::iter() {
        for (a, b) in pairs([0, 1, 0xff]) {
            let holds = eval::icmp(cond, Type::I8, a, b);
            assert_eq!(eval::icmp(cond.negated(), Type::I8, a, b), !holds, "{cond}");
            assert_eq!(eval::icmp(cond.swapped(), Type::I8, b, a), holds, "{cond}");
        }
    }
    for cond in FloatCond::iter() {
        for (a, b) in pairs([0.0, 1.0, f64::NAN].map(f64::to_bits)) {
            let holds = |cond| eval::lane(Op::FCmp(cond), Type::BOOL, Type::F64, &[a, b]);
            assert_ne!(holds(cond), holds(cond.negated()), "{cond}");
        }
    }
}
