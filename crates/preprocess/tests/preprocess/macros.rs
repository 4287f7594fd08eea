use crate::{check, check_with};

#[test]
fn results_are_rescanned_with_what_follows() {
    check("#define A B\n#define B(x) [x]\nA(1) A\n(2) A + B", "[1] [2] B + B");
    check("#define CALL(f) f(3)\n#define SQUARE(x) x*x\nCALL(SQUARE)", "3*3");
    check("#define OPEN F(\n#define F(x) <x>\nOPEN 5)", "<5>");
}

#[test]
fn a_macro_never_expands_within_itself() {
    check("#define A A B\n#define B A B\nA B", "A A B A B B");
    check("#define F(x) x F\nF(F)(1)", "F F(1)");
    check("#define N N+1\n#define ID(x) x\nID(ID(N))", "N+1");
    check("#define P(a) a*Q\n#define Q(a) P(a)\nP(2)(9)", "2*9*Q");
}

#[test]
fn arguments_split_at_outer_commas_only() {
    check("#define F(a, b) b a\nF((1, 2), 3) F(,) F(x,)", "3 (1, 2) x");
    check("#define F() 1\n#define G(a) [a]\nF() G()", "1 []");
    check("#define F(a) a\nF(1\n#ifdef F\n+2\n#else\n+3\n#endif\n)", "1+2");
}

#[test]
fn pasting() {
    check(
        "#define J(a, b) a##b\n#define N 4\nJ(float, N) J(, N) J(x y, z w) J(<<, =) J(,) J(1., 5f)",
        "floatN 4 x yz w <<= 1.5f",
    );
    check("#define J(a, b, c) q a##b##c\nJ(,,3) J(1,,3) J(,,)", "q 3 q 13 q");
    check("#define X a ## b\n#define ab 7\nX", "7");
}

#[test]
fn stringifying() {
    check("#define S(x) #x\nS(  a  +b /**/ \"q\\n\" '\"' ) S()", r#""a +b \"q\\n\" '\"'" """#);
    check("#define S(x) #x\n#define T(x) S(x)\n#define D /a b/c\nT(D/e.h) S(D) S(\\n)", r#""/a b/c/e.h" "D" "\n""#);
}

#[test]
fn variadic_forms() {
    check("#define F(a, ...) a(__VA_ARGS__)\nF(f) F(f, 1, (2, 3))", "f() f(1, (2, 3))");
    check("#define F(a, rest...) g(a, ##rest)\nF(1) F(1, 2, 3)", "g(1) g(1, 2, 3)");
    check("#define E\n#define F(...) g(0 __VA_OPT__(, (__VA_ARGS__)))\nF() F(E) F(1, 2)", "g(0) g(0) g(0, (1, 2))");
}

#[test]
fn predefined_macros_follow_the_options_and_can_be_replaced() {
    check(
        "__OPENCL_C_VERSION__ __FAST_RELAXED_MATH__ __opencl_c_pipes cl_khr_fp64",
        "120 __FAST_RELAXED_MATH__ __opencl_c_pipes 1",
    );
    let options = "-cl-std=CL3.1 -cl-fast-relaxed-math";
    check_with(b"__OPENCL_C_VERSION__ __FAST_RELAXED_MATH__ __opencl_c_pipes", options, &[], "310 1 1");
    check("M_PI_F\n#define M_PI_F 3\nM_PI_F\n#undef FLT_MAX\nFLT_MAX", "3.141592653589793f 3 FLT_MAX");
    check("#define L __LINE__\n\nL __FILE__ __COUNTER__ __COUNTER__", "3 \"test.cl\" 0 1");
    check(
        "kernel_exec(4, int)",
        "__kernel __attribute__((work_group_size_hint(4, 1, 1))) __attribute__((vec_type_hint(int)))",
    );
}

#[test]
fn printing_keeps_neighbours_apart() {
    check(
        "#define ID(x) x\nID(+)+ ID(1e)+2 ID(a)b ID(.)5 ID(L)\"s\" ID(/)/ ID(<):",
        "+ + 1e + 2 a b . 5 L \"s\" / / < :",
    );
}
