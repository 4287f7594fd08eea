//! Control flow, layout, constants, linkage and kernels.

use weft_ir::{ParamKind, Qualifiers, Space, Type, link};

use crate::{assemble, assemble_whole, check, run_module, translate};

/// Sums, for each number below 6, what a switch in a loop picks.
pub const LOOP: &str = "OpBranch %head
    %head = OpLabel
    %n = OpPhi %i64 %i64_0 %entry %next %join
    %sum = OpPhi %i32 %i32_0 %entry %more %join
    OpSwitch %n %join 1 %odd 3 %odd 0x100000004 %odd 4 %four
    %odd = OpLabel | OpBranch %join
    %four = OpLabel | OpBranch %join
    %join = OpLabel
    %step = OpPhi %i32 %i32_1 %head %i32_10 %odd %i32_100 %four
    %more = OpIAdd %i32 %sum %step | %next = OpIAdd %i64 %n %i64_1
    %again = OpULessThan %bool %next %i64_6 | OpBranchConditional %again %head %end
    %end = OpLabel | OpStore %out %more";

#[test]
fn phis_follow_branches_and_switches() {
    check("", LOOP, 1, &[123]);
}

#[test]
fn structs_are_laid_out_as_in_opencl_c() {
    let declarations = "%record = OpTypeStruct %i8 %i32x3 %i16 | %to_record = OpTypePointer CrossWorkgroup %record
        %three = OpConstantComposite %i32x3 %i32_2 %i32_3 %i32_4
        %value = OpConstantComposite %record %i8_1 %three %i16_5";
    let body = "%first = OpBitcast %to_record %out | %second = OpPtrAccessChain %to_record %first %i32_1
        %changed = OpCompositeInsert %record %i32_9 %value 1 2 | OpStore %second %changed";
    check(declarations, body, 1, &[[0; 12], [1, 0, 0, 0, 2, 3, 9, 0, 5, 0, 0, 0]].concat());
    let packed = [0, 0, 0, 0, 1 << 24, 2, 3, 9, 0, 5];
    check(&format!("OpDecorate %record CPacked | {declarations}"), body, 1, &packed);
}

pub const TABLES: &str = "OpDecorate %length SpecId 7 | OpDecorate %flag SpecId 9
    %length = OpSpecConstant %i32 2 | %flag = OpSpecConstantFalse %bool
    %doubled = OpSpecConstantOp %i32 IMul %length %i32_2
    %picked = OpSpecConstantOp %i32 Select %flag %doubled %i32_-1
    %array = OpTypeArray %i32 %i32_3 | %to_array = OpTypePointer UniformConstant %array
    %numbers = OpSpecConstantComposite %array %length %picked %doubled
    %table = OpVariable %to_array UniformConstant %numbers
    %inside = OpSpecConstantOp %constant_i32 InBoundsPtrAccessChain %table %i32_0 %i32_1
    %to_pointer = OpTypePointer CrossWorkgroup %constant_i32
    %holder = OpVariable %to_pointer CrossWorkgroup %inside";

#[test]
fn specialisation_reaches_variables_and_their_addresses() {
    let bytes = assemble(TABLES, "%from = OpLoad %constant_i32 %holder | OpCopyMemorySized %out %from %i64_8");
    assert_eq!(weft_spirv::spec_constants(&bytes).unwrap(), [(7, 4), (9, 1)].into());
    assert_eq!(run_module(translate(&bytes, &[]).unwrap(), 1).0[..3], [-1, 4, 0]);
    assert_eq!(run_module(translate(&bytes, &[(7, 21), (9, 1)]).unwrap(), 1).0[..3], [42, 42, 0]);
}

#[test]
fn large_initialisers_and_copies_of_any_size_work() {
    let declarations = format!(
        "%array = OpTypeArray %i32 %i32_100 | %to_array = OpTypePointer Function %array
         %sevens = OpConstantComposite %array %i32_12{}",
        " %i32_7".repeat(99)
    );
    let body =
        "%variable = OpVariable %to_array Function %sevens | %first = OpAccessChain %private_i32 %variable %i32_0
        %size = OpLoad %i32 %first | OpCopyMemorySized %out %variable %size";
    check(&declarations, body, 1, &[12, 7, 7, 0]);
}

#[test]
fn a_callee_gets_its_own_copy_of_a_struct() {
    let declarations = "OpDecorate %own FuncParamAttr ByVal | %to_pair = OpTypePointer Function %pair
        %start = OpConstantComposite %pair %i32_1 %i32_2 | %signature = OpTypeFunction %pair %to_pair
        %change = OpFunction %pair None %signature | %own = OpFunctionParameter %to_pair | %begin = OpLabel
        %member = OpAccessChain %private_i32 %own %i32_1 | OpStore %member %i32_30
        %changed = OpLoad %pair %own | OpReturnValue %changed | OpFunctionEnd";
    let body = "%variable = OpVariable %to_pair Function %start | %got = OpFunctionCall %pair %change %variable
        %kept = OpLoad %pair %variable | %a = OpCompositeExtract %i32 %got 1 | %b = OpCompositeExtract %i32 %kept 1
        %sum = OpIAdd %i32 %a %b | OpStore %out %sum";
    check(declarations, body, 1, &[32]);
}

#[test]
fn printf_takes_scalars_and_vectors() {
    let format = b"%d %.1f %v2hlu\n\0".map(|byte| format!("%i8_{byte}")).join(" ");
    let declarations = format!(
        "%text = OpTypeArray %i8 %i32_16 | %to_text = OpTypePointer UniformConstant %text
         %letters = OpConstantComposite %text {format} | %format = OpVariable %to_text UniformConstant %letters
         %two = OpConstantComposite %i32x2 %i32_-1 %i32_2"
    );
    let bytes = assemble(&declarations, "%status = OpExtInst %i32 %std printf %format %i32_-3 %f32_0.5 %two");
    assert_eq!(run_module(translate(&bytes, &[]).unwrap(), 1).1, "-3 0.5 4294967295,2\n");
}

#[test]
fn modules_link_by_name_and_unused_imports_vanish() {
    let header = |linkage: &str| {
        format!(
            "OpDecorate %seven LinkageAttributes \"seven\" {linkage} | %signature = OpTypeFunction %i32
             %seven = OpFunction %i32 None %signature"
        )
    };
    let import = format!("{} | OpFunctionEnd", header("Import"));
    assert_eq!(link::imports(&translate(&assemble(&import, ""), &[]).unwrap()).count(), 0);
    let user = translate(&assemble(&import, "%r = OpFunctionCall %i32 %seven | OpStore %out %r"), &[]).unwrap();
    let definition = format!("{} | %begin = OpLabel | OpReturnValue %i32_7 | OpFunctionEnd", header("LinkOnceODR"));
    let mut library = translate(&assemble(&definition, ""), &[]).unwrap();
    library.kernels.clear();
    assert_eq!(run_module(link::link([&user, &library, &library]).unwrap(), 1).0[0], 7);
}

#[test]
fn the_host_learns_a_kernels_parameters_and_modes() {
    let declarations = "OpEntryPoint Kernel %other \"other\" | OpName %table \"table\"
        OpExecutionModeId %other LocalSizeId %i32_8 %i32_2 %i32_1 | OpExecutionMode %other VecTypeHint 0x40005
        OpDecorate %table FuncParamAttr NoWrite | OpDecorate %whole FuncParamAttr ByVal
        %to_pair = OpTypePointer Function %pair | %signature = OpTypeFunction %void %global_i32 %f16 %i32x3 %to_pair
        %other = OpFunction %void None %signature | %table = OpFunctionParameter %global_i32
        %half = OpFunctionParameter %f16 | %vector = OpFunctionParameter %i32x3 | %whole = OpFunctionParameter %to_pair
        %begin = OpLabel | OpReturn | OpFunctionEnd";
    let module = translate(&assemble(declarations, ""), &[]).unwrap();
    let kernel = module.kernel("other").unwrap();
    let kinds = [
        ParamKind::Pointer(Space::Global),
        ParamKind::Scalar(Type::F16),
        ParamKind::Bytes { size: 16, align: 16 },
        ParamKind::Bytes { size: 8, align: 4 },
    ];
    assert_eq!(Vec::from_iter(kernel.params.iter().map(|param| param.kind)), kinds);
    let first = &kernel.params[0];
    assert_eq!((&*first.name, &*first.type_name, first.qualifiers), ("table", "int*", Qualifiers::CONST));
    assert_eq!(kernel.attributes.required_group_size, Some([8, 2, 1]));
}

#[test]
fn either_byte_order_works() {
    let swapped: Vec<u8> = assemble("", LOOP).chunks(4).flat_map(|word| word.iter().rev().copied()).collect();
    assert_eq!(run_module(translate(&swapped, &[]).unwrap(), 1).0[0], 123);
}

#[test]
fn refusals_name_their_cause() {
    let recursive = "%signature = OpTypeFunction %void | %again = OpFunction %void None %signature | %begin = OpLabel
        %call = OpFunctionCall %void %again | OpReturn | OpFunctionEnd";
    let huge = "%row = OpTypeArray %i64 %i64_4000000000 | %all = OpTypeArray %row %i64_4000000000";
    let wide = "%row = OpTypeArray %i8 %i32_60000 | %zeros = OpConstantNull %row";
    let hollow = format!("%empty = OpTypeStruct | %sparse = OpTypeStruct %i8{}", " %empty".repeat(2000));
    let hollow = format!("{hollow} | %many = OpTypeArray %sparse %i32_60000");
    let copies: String = (0..100).map(|n| format!("%copy{n} = OpCopyObject %row %zeros | ")).collect();
    for (bytes, cause) in [
        (b"kernel void k() {}\n\0".to_vec(), "magic number"),
        (assemble_whole("OpMemoryModel Physical32 OpenCL"), "the device needs Physical64"),
        (assemble("OpCapability Shader", ""), "lacks the capability Shader"),
        (assemble("OpExtension \"SPV_KHR_ray_query\"", ""), "lacks the extension SPV_KHR_ray_query"),
        (assemble("%odd = OpTypeInt 24 0", ""), "no integer of 24 bits"),
        (assemble("", "%r = OpIAdd %i32 %i32_1 %i64_1"), "OpIAdd at word"),
        (assemble("", "%r = OpIAdd %i64 %i32_1 %i32_1"), "does not have its stated type"),
        (assemble("", "%r = OpNot %i32 %r"), "no value that was defined before"),
        (assemble("", "%r = OpDPdx %f32 %f32_1"), "not supported"),
        (assemble("", "%r = OpExtInst %f32 %std cross %f32_1 %f32_1"), "fit no built-in"),
        (assemble(recursive, ""), "reaches itself"),
        (assemble(huge, ""), "larger than memory"),
        (assemble(&hollow, "%r = OpUndef %many"), "a value has more than"),
        (assemble(wide, &copies), "the module expands past"),
    ] {
        let error = translate(&bytes, &[]).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
