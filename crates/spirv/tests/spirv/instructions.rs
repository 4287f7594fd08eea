//! Single instructions, against values worked out from the specification.

use crate::{assemble, check, translate};

pub const VALUES: &str = "
    %ints = OpConstantComposite %i32x2 %i32_-7 %i32_9
    %floats = OpConstantComposite %f32x2 %f32_1.5 %f32_-2.5
    %bytes = OpConstantComposite %i8x4 %i8_-1 %i8_2 %i8_3 %i8_4
    %mixed = OpConstantComposite %boolx2 %true %false";

const fn float(value: f32) -> i32 {
    value.to_bits() as i32
}

/// Instructions that end with one for `%r`, and the words of its value.
pub const CASES: &[(&str, &[i32])] = &[
    ("%r = OpSRem %i32 %i32_-7 %i32_3", &[-1]),
    ("%r = OpSMod %i32 %i32_-7 %i32_3", &[2]),
    ("%r = OpSMod %i32 %i32_7 %i32_-3", &[-2]),
    ("%r = OpSMod %i32 %i32_-6 %i32_3", &[0]),
    ("%r = OpFRem %f32 %f32_-7 %f32_3", &[float(-1.0)]),
    ("%r = OpFMod %f32 %f32_-7 %f32_3", &[float(2.0)]),
    ("%r = OpFMod %f32 %f32_7 %f32_-3", &[float(-2.0)]),
    ("%r = OpSNegate %i32x2 %ints", &[7, -9]),
    ("%r = OpShiftRightArithmetic %i32 %i32_-8 %i64_2", &[-2]),
    ("%r = OpShiftLeftLogical %i64 %i64_3 %i8_31", &[i32::MIN, 1]),
    ("%r = OpIAddCarry %pair %i32_-1 %i32_3", &[2, 1]),
    ("%r = OpISubBorrow %pair %i32_1 %i32_3", &[-2, 1]),
    ("%r = OpUMulExtended %pair %i32_-1 %i32_4", &[-4, 3]),
    ("%r = OpSMulExtended %pair %i32_-1 %i32_4", &[-4, -1]),
    ("%r = OpBitCount %i32 %i64_-1", &[64]),
    ("%r = OpBitReverse %i32 %i32_1", &[i32::MIN]),
    ("%r = OpBitFieldInsert %i32 %i32_255 %i32_0 %i32_2 %i8_4", &[0b1100_0011]),
    ("%r = OpBitFieldSExtract %i32x2 %ints %i32_0 %i32_4", &[-7, -7]),
    ("%r = OpVectorTimesScalar %f32x2 %floats %f32_2", &[float(3.0), float(-5.0)]),
    ("%r = OpDot %f32 %floats %floats", &[float(8.5)]),
    ("%r = OpSDot %i32 %bytes %bytes", &[30]),
    ("%r = OpSUDot %i32 %bytes %bytes", &[29 - 255]),
    ("%r = OpUDotAccSat %i32 %i32_258 %i32_259 %i32_-2 PackedVectorFormat4x8Bit", &[-1]),
    ("%c = OpSignBitSet %boolx2 %floats | %n = OpNot %i32x2 %ints | %r = OpSelect %i32x2 %c %ints %n", &[6, 9]),
    (
        "%c = OpAny %bool %mixed | %d = OpAll %bool %mixed | %e = OpLogicalEqual %bool %c %d
         %r = OpSelect %i32 %e %i32_1 %i32_2",
        &[2],
    ),
    ("%h = OpExtInst %f16 %std sqrt %f16_2.25 | %r = OpFConvert %f32 %h", &[float(1.5)]),
    ("%r = OpConvertFToS %i32x2 %floats", &[1, -2]),
    ("%r = OpConvertUToF %f32 %i8_-1", &[float(255.0)]),
    ("%r = OpSConvert %i32 %i8_-1", &[-1]),
    ("%r = OpSatConvertSToU %i32x2 %ints", &[0, 9]),
    ("%r = OpSatConvertUToS %i32 %i64_-1", &[i32::MAX]),
    ("%r = OpBitcast %i32 %bytes", &[0x0403_02FF]),
    ("%r = OpBitcast %i32x2 %f64_1", &[0, 0x3FF0_0000]),
    ("%r = OpVectorShuffle %i32x3 %ints %ints 3 0 1", &[9, -7, 9]),
    ("%r = OpVectorExtractDynamic %i32 %ints %i64_1", &[9]),
    ("%r = OpVectorInsertDynamic %i32x2 %ints %i32_5 %i32_0", &[5, 9]),
    ("%r = OpCompositeConstruct %i32x3 %i32_1 %ints", &[1, -7, 9]),
    ("%r = OpExtInst %i32x2 %std s_abs %ints", &[7, 9]),
    ("%r = OpExtInst %i32 %std u_max %i32_-1 %i32_1", &[-1]),
    ("%r = OpExtInst %i32 %std s_max %i32_-1 %i32_1", &[1]),
    ("%r = OpExtInst %i32 %std s_upsample %i16_-1 %i16_2", &[-0xFFFE]),
    ("%r = OpExtInst %f32x2 %std ldexp %floats %i32_2", &[float(6.0), float(-10.0)]),
    ("%r = OpExtInst %f32 %std fclamp %f32_5 %f32_0 %f32_2", &[float(2.0)]),
    ("%r = OpExtInst %i32x2 %std shuffle %ints %ints", &[9, 9]),
    (
        "%e = OpVariable %private_i32 Function | %m = OpExtInst %f32 %std frexp %f32_24 %e
         %r = OpLoad %i32 %e",
        &[5],
    ),
    (
        "%s = OpExtInst %void %std vstoren %ints %i64_1 %out
         %r = OpExtInst %i32x3 %std vloadn %i64_0 %out 3",
        &[0, 0, -7, 9],
    ),
    (
        "OpStore %out %i32_5
         %old = OpAtomicCompareExchange %i32 %out %device %seq_cst %relaxed %i32_8 %i32_5
         %new = OpLoad %i32 %out | %r = OpCompositeConstruct %pair %old %new",
        &[5, 8],
    ),
    (
        "%a = OpAtomicIDecrement %i32 %out %device %relaxed
         %b = OpAtomicUMin %i32 %out %group %seq_cst %i32_7
         %r = OpAtomicLoad %i32 %out %device %seq_cst",
        &[7],
    ),
    (
        "%g = OpPtrCastToGeneric %generic_i32 %out | %l = OpGenericCastToPtrExplicit %local_i32 %g Workgroup
         %r = OpConvertPtrToU %i64 %l",
        &[0, 0],
    ),
    ("%p = OpPtrAccessChain %global_i32 %out %i32_5 | %r = OpPtrDiff %i32 %out %p", &[-5]),
];

#[test]
fn instructions_give_their_values() {
    for (body, expected) in CASES {
        let ty = body.split("%r = ").nth(1).and_then(|rest| rest.split(' ').nth(1)).unwrap();
        let declarations = format!("{VALUES} | %to_result = OpTypePointer CrossWorkgroup {ty}");
        check(
            &declarations,
            &format!(
                "{body} | %place = OpBitcast %to_result %out
         OpStore %place %r"
            ),
            1,
            expected,
        );
    }
}

#[test]
fn decorations_choose_rounding_and_saturation() {
    for (decoration, instruction, expected) in [
        ("FPRoundingMode RTN", "OpConvertFToS %i32 %f32_-1.5", -2),
        ("FPRoundingMode RTP", "OpConvertFToU %i32 %f64_1.25", 2),
        ("SaturatedConversion", "OpConvertFToS %i32 %f32_1e20", i32::MAX),
        ("SaturatedConversion", "OpUConvert %i32 %i64_5000000000", -1),
    ] {
        check(
            &format!("OpDecorate %r {decoration}"),
            &format!(
                "%r = {instruction}
         OpStore %out %r"
            ),
            1,
            &[expected],
        );
    }
}

/// The operands of a standard instruction: its generic type, an `int` or a pointer to either.
fn standard_operands(name: &str, count: usize) -> String {
    match name {
        "ldexp" | "pown" | "rootn" => "%x %n".into(),
        "frexp" | "lgamma_r" => "%x %to_n".into(),
        "remquo" => "%x %x %to_n".into(),
        "fract" | "modf" | "sincos" => "%x %to_x".into(),
        _ => " %x".repeat(count),
    }
}

#[test]
fn every_standard_instruction_finds_its_built_in() {
    let generic: [(&[&str], [&str; 3]); 4] = [
        (&["%f16", "%f32", "%f64"], [
            "acos acosh acospi asin asinh asinpi atan atanh atanpi cbrt ceil cos cosh cospi erfc erf exp exp2 exp10
             expm1 fabs floor lgamma log log2 log10 log1p logb rint round rsqrt sin sinh sinpi sqrt tan tanh tanpi
             tgamma trunc degrees radians sign normalize frexp lgamma_r fract modf sincos",
            "atan2 atan2pi copysign fdim fmax fmin fmod hypot maxmag minmag nextafter pow powr remainder fmax_common
             fmin_common step cross ldexp pown rootn remquo",
            "fma mad fclamp mix smoothstep bitselect",
        ]),
        (&["%f32"], [
            "half_cos half_exp half_exp2 half_exp10 half_log half_log2 half_log10 half_recip half_rsqrt half_sin
             half_sqrt half_tan native_cos native_exp native_exp2 native_exp10 native_log native_log2 native_log10
             native_recip native_rsqrt native_sin native_sqrt native_tan fast_normalize",
            "half_divide half_powr native_divide native_powr",
            "",
        ]),
        (&["%i8", "%i16", "%i32", "%i64"], [
            "s_abs u_abs clz ctz popcount",
            "s_abs_diff u_abs_diff s_add_sat u_add_sat s_hadd u_hadd s_rhadd u_rhadd s_max u_max s_min u_min s_mul_hi
             u_mul_hi rotate s_sub_sat u_sub_sat shuffle",
            "s_clamp u_clamp s_mad_hi u_mad_hi s_mad_sat u_mad_sat bitselect select shuffle2",
        ]),
        (&["%i32"], ["", "s_mul24 u_mul24", "s_mad24 u_mad24"]),
    ];
    for (lanes, by_count) in generic {
        let names =
            (1..).zip(by_count).flat_map(|(count, names)| names.split_whitespace().map(move |name| (name, count)));
        let calls = names
            .map(|(name, count)| format!(" | %r_{name} = OpExtInst %T %std {name} {}", standard_operands(name, count)));
        let body = format!(
            "%to_x = OpVariable %to_T Function | %to_n = OpVariable %to_N Function{}",
            String::from_iter(calls)
        );
        for lane in lanes {
            let declarations = format!(
                "%T = OpTypeVector {lane} 4 | %x = OpUndef %T | %n = OpUndef %i32x4
                 %to_T = OpTypePointer Function %T | %to_N = OpTypePointer Function %i32x4"
            );
            let module = translate(&assemble(&declarations, &body), &[]).unwrap_or_else(|error| panic!("{error}"));
            assert_eq!(weft_builtins::undefined(&module).next(), None);
        }
    }
}

/// Ten work-items in sub-groups of eight, each with its `%id`, and the `%r` that each gets.
const COLLECTIVES: &[(&str, [i32; 10])] = &[
    ("%r = OpGroupIAdd %i32 %group Reduce %id", [45; 10]),
    ("%r = OpGroupIAdd %i32 %sub_group ExclusiveScan %id", [0, 0, 1, 3, 6, 10, 15, 21, 0, 8]),
    (
        "%n = OpSNegate %i32 %id
         %r = OpGroupSMin %i32 %group InclusiveScan %n",
        [0, -1, -2, -3, -4, -5, -6, -7, -8, -9],
    ),
    ("%r = OpGroupBroadcast %i32 %group %id %i64_9", [9; 10]),
    ("%r = OpGroupNonUniformShuffleXor %i32 %sub_group %id %i32_1", [1, 0, 3, 2, 5, 4, 7, 6, 9, 8]),
    ("%r = OpGroupNonUniformRotateKHR %i32 %sub_group %id %i32_1 %i32_2", [1, 0, 3, 2, 5, 4, 7, 6, 9, 8]),
    ("%r = OpGroupNonUniformUMax %i32 %sub_group ClusteredReduce %id %i32_2", [1, 1, 3, 3, 5, 5, 7, 7, 9, 9]),
    (
        "%c = OpUGreaterThan %bool %id %i32_5 | %b = OpGroupNonUniformBallot %i32x4 %sub_group %c
         %r = OpGroupNonUniformBallotBitCount %i32 %sub_group InclusiveScan %b",
        [0, 0, 0, 0, 0, 0, 1, 2, 1, 2],
    ),
    (
        "%c = OpULessThan %bool %id %i32_9 | %all = OpGroupNonUniformLogicalAnd %bool %sub_group Reduce %c
         %r = OpSelect %i32 %all %i32_1 %i32_0",
        [1, 1, 1, 1, 1, 1, 1, 1, 0, 0],
    ),
    (
        "%old = OpAtomicIAdd %i32 %shared %group %relaxed %id | OpControlBarrier %group %group %seq_cst
         %r = OpLoad %i32 %shared",
        [45; 10],
    ),
];

#[test]
fn a_built_in_variable_may_be_declared_constant() {
    let declarations = "OpDecorate %ids BuiltIn LocalInvocationId | %all = OpTypePointer UniformConstant %i64x3
        %one = OpTypePointer UniformConstant %i64 | %ids = OpVariable %all UniformConstant";
    let body = "%first = OpAccessChain %one %ids %i32_0 | %wide = OpLoad %i64 %first | %id = OpUConvert %i32 %wide
        %place = OpPtrAccessChain %global_i32 %out %id | OpStore %place %id";
    check(declarations, body, 3, &[0, 1, 2]);
}

#[test]
fn work_items_act_together() {
    let declarations = "OpDecorate %ids BuiltIn LocalInvocationId | %input = OpTypePointer Input %i64x3
        %ids = OpVariable %input Input | %shared = OpVariable %local_i32 Workgroup";
    for (body, expected) in COLLECTIVES {
        let body = format!(
            "%three = OpLoad %i64x3 %ids | %wide = OpCompositeExtract %i64 %three 0
         %id = OpUConvert %i32 %wide
             OpStore %shared %i32_0 | OpControlBarrier %group %group %seq_cst
             {body} | %place = OpPtrAccessChain %global_i32 %out %id | OpStore %place %r"
        );
        check(declarations, &body, 10, expected);
    }
}
