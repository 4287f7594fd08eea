//! What later stages and the host are told.

use weft_ir::{Access, Flags, ImageKind, Linkage, Module, Op, ParamKind, Qualifiers, Space};

use crate::module;

fn count(module: &Module, is_it: impl Fn(Op) -> bool) -> usize {
    let ops = module.functions.values().flat_map(|function| function.reachable_insts().map(|value| function[value].op));
    ops.filter(|&op| is_it(op)).count()
}

#[test]
fn kernels_describe_their_arguments() {
    let source = "
        typedef struct { char a; float4 b; } pair;
        enum mode { FAST };
        kernel __attribute__((reqd_work_group_size(8, 4, 1), vec_type_hint(float4)))
        void k(global const unsigned int *restrict a, constant pair *b, const pair c, enum mode d,
               write_only image3d_t e, volatile local float3 f[], write_only pipe ushort g) {}";
    let kernel = module(source, "-cl-std=CL2.0").kernels.remove(0);
    let described: Vec<_> = kernel.params.iter().map(|p| (&*p.name, &*p.type_name, p.qualifiers, p.kind)).collect();
    let plain = Qualifiers::empty();
    let expected = [
        ("a", "uint*", Qualifiers::CONST | Qualifiers::RESTRICT, ParamKind::Pointer(Space::Global)),
        ("b", "pair*", Qualifiers::CONST, ParamKind::Pointer(Space::Constant)),
        ("c", "pair", plain, ParamKind::Bytes { size: 32, align: 16 }),
        ("d", "enum mode", plain, ParamKind::Scalar(weft_ir::Type::I32)),
        ("e", "image3d_t", plain, ParamKind::Image(ImageKind::D3, Access::WriteOnly)),
        ("f", "float3*", Qualifiers::VOLATILE, ParamKind::Pointer(Space::Local)),
        ("g", "ushort", plain, ParamKind::Pipe(Access::WriteOnly)),
    ];
    assert_eq!(described, expected);
    assert_eq!(kernel.attributes.text, "vec_type_hint(float4) reqd_work_group_size(8,4,1)");
    assert_eq!(kernel.attributes.required_group_size, Some([8, 4, 1]));
}

#[test]
fn only_what_is_exported_or_reached_is_lowered() {
    let source = "
        int missing(void), elsewhere(void);
        static int unused(void) { return missing(); }
        inline int idle(void) { return missing(); }
        inline int used(void) { return elsewhere(); }
        int exported(void) { if (0) missing(); return used(); }";
    let module = module(source, "");
    let functions: Vec<_> = module.functions.values().map(|function| (&*function.name, function.linkage)).collect();
    assert_eq!(functions, [("exported", Linkage::Export), ("used", Linkage::Shared), ("elsewhere", Linkage::Import)]);
}

#[test]
fn products_are_contracted_within_an_expression_unless_a_pragma_forbids() {
    let fused = |body: &str| {
        let source = format!("float f(float a, float b, float c) {{ {body} }}");
        count(&module(&source, ""), |op| op == Op::MulAdd)
    };
    assert_eq!(fused("c += a * b; c -= a * b; return (a * b - c) + a * c;"), 4);
    assert_eq!(fused("float product = a * b; return product + c;"), 0);
    assert_eq!(fused("\n#pragma OPENCL FP_CONTRACT OFF\n return a * b + c;"), 0);
    assert_eq!(fused("{\n#pragma clang fp contract(off)\n c += a * b; } return a * b + c;"), 1);
}

#[test]
fn only_undefined_overflow_is_promised_away() {
    let promises = |expression: &str| {
        let module = module(&format!("int f(int i, uint u) {{ return {expression}; }}"), "");
        let insts = module.functions.values().flat_map(|function| function.values.values());
        insts.filter(|inst| inst.flags.contains(Flags::NO_SIGNED_WRAP)).count()
    };
    assert_eq!([promises("-i * i + 1"), promises("u * u + 1"), promises("i << 24")], [3, 0, 0]);
}

#[test]
fn a_private_table_that_never_changes_is_constant_memory() {
    let slots = |rest: &str| {
        let module = module(&format!("int f(int i) {{ int t[] = {{1, 2, 3}}; {rest} }}"), "");
        module.functions.values().map(|function| function.slots.len()).sum::<usize>()
    };
    assert_eq!([slots("return t[i];"), slots("t[i] = 0; return t[0];"), slots("return *(t + i);")], [0, 1, 1]);
}

#[test]
fn a_pragma_in_a_macro_argument_stays_whole() {
    for pragma in ["OPENCL FP_CONTRACT, ON", "OPENCL (", "OPENCL )"] {
        let source =
            format!("#define FIRST(a, b) a\nkernel void k(global int *p) {{ FIRST(\n#pragma {pragma}\n*p = 1, 0); }}");
        assert_eq!(module(&source, "").kernels.len(), 1);
    }
}
