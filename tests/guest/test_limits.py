"""Input just within each limit of docs/limits.md runs, and input past it gets a refusal that names it.

All of it is built and launched from a thread with a stack of 128 KiB.
"""

import os
import subprocess
from pathlib import Path

import pytest


def kernel(body, before=""):
    """Only the first work-item stores its `x`."""
    return f"{before}\nkernel void k(global int *p) {{ int x = p[1]; {body} if (!get_global_id(0)) *p = x; }}\n"


def chain(link, count):
    """`link` for each number `@`, whose successor is `$`."""
    return "".join(link.replace("@", str(number)).replace("$", str(number + 1)) for number in range(count))


def nest(before, middle, after, depth):
    return before * depth + middle + after * depth


def doubling(times, first="x++;"):
    return f"#define M0 {first}\n" + chain("#define M$ M@ M@\n", times)


def include_depth(depth):
    again = f'#if __INCLUDE_LEVEL__ < {depth}\n#include "input.cl"\n#endif\n'
    return f"{again}#if !__INCLUDE_LEVEL__{kernel('x = 7;')}#endif"


def call_depth(depth):
    calls = "int f0(int x) { return x + 7; }" + chain("int f$(int x) { return f@(x); }", depth)
    return kernel(f"x = f{depth}(x);", calls)


def macro_depth(depth):
    return kernel(f"x = {nest('F(', '7', ')', depth)};", "#define F(x) x")


def type_depth(depth):
    types = "typedef int t0;" + chain("typedef struct { t@ a; } t$;", depth)
    return kernel(f"t{depth} a = {{7}}, b = a; x = *(int *)&b;", types)


def barrier_tree(depth):
    calls = "void f0(void) { barrier(0); }" + chain("void f$(void) { f@(); f@(); }", depth)
    return kernel(f"f{depth}(); x = 7;", calls)


def array(space, size):
    return kernel(f"{space} char a[{size}L]; a[x] = 7; x = a[p[2]];")


def table(size):
    return kernel(f"x = a[x] + a[x + {size - 1}L];", f"constant char a[{size}L] = {{7}};")


def spirv_type_depth(depth):
    """A constant of a type of that depth is stored, loaded and stored again."""
    return f"""OpCapability Addresses
        OpCapability Kernel
        OpMemoryModel Physical64 OpenCL
        OpEntryPoint Kernel %k "k"
        %void = OpTypeVoid
        %t0 = OpTypeInt 32 0
        %c0 = OpConstant %t0 7
        {chain("%t$ = OpTypeStruct %t@ %c$ = OpConstantComposite %t$ %c@ ", depth)}
        %global = OpTypePointer CrossWorkgroup %t{depth}
        %type = OpTypeFunction %void %global
        %k = OpFunction %void None %type
        %p = OpFunctionParameter %global
        %entry = OpLabel
        OpStore %p %c{depth}
        %loaded = OpLoad %t{depth} %p
        OpStore %p %loaded
        OpReturn
        OpFunctionEnd"""


WITHIN = {
    "include depth": lambda: include_depth(199),
    "macro depth": lambda: macro_depth(250),
    "brackets": lambda: kernel(f"x = {nest('(', '7', ')', 2000)};"),
    "branches": lambda: kernel(nest("if (!p[2]) ", "x = 7;", "", 2000)),
    "loops": lambda: kernel(nest("while (x < 7) ", "x++;", "", 200)),
    "type depth": lambda: type_depth(250),
    "calls": lambda: call_depth(5000),
    "operators": lambda: kernel(f"x = 7{chain(' + p[$]', 5000)};"),
    "private memory": lambda: array("private", 4_000_000_000),
    "local memory": lambda: array("local", 1 << 20),
    "constant table": lambda: table(1 << 31),
    "SPIR-V type depth": lambda: spirv_type_depth(250),
}

BEYOND = {
    "source size": (lambda: "#include \"large.h\"\n" * 257, "limit of 256 MiB"),
    "headers": (lambda: "#include \"empty.h\"\n" * 100_001, "limit of 100000 headers"),
    "include depth": (lambda: include_depth(201), "limit of 200"),
    "tokens": (lambda: doubling(10, ";" * 1024) + "M10\n" * 17, "limit of 16777216 tokens"),
    "one expansion": (lambda: doubling(40) + "M40", "limit of 4194304 tokens"),
    "all expansions": (lambda: "#define F(x)\n" + doubling(10, f"F({';' * 1024})") + "M10\n" * 70, "limit of 67108864"),
    "made text": (lambda: "#define S(x) #x\n" + doubling(16, f"S({'a' * 2000})") + "M16", "limit of 64 MiB"),
    "macro depth": (lambda: macro_depth(258), "limit of 256"),
    "condition depth": (lambda: f"#if {nest('(', '1', ')', 257)}\n#endif", "limit of 256"),
    "brackets": (lambda: kernel(f"x = {nest('(', '7', ')', 2049)};"), "more than 2048 levels"),
    "type depth": (lambda: type_depth(257), "more than 256 levels"),
    "type size": (lambda: array("private", (1 << 40) + 1), "larger than 1099511627776 bytes"),
    "argument size": (lambda: "struct s { char a[1L << 32]; }; kernel void k(struct s a) {}", "4 GiB"),
    "initial content": (lambda: "constant char a[] = {[1 << 30] = 1};", "more than 1073741824 bytes"),
    "alignment": (lambda: kernel("int a __attribute__((aligned(65536)));"), "up to 32768"),
    "ranges": (lambda: kernel("switch (x) { case 0 ... 2000000: x++; }"), "more than 1048576 values"),
    "inlined barriers": (lambda: barrier_tree(40), "more than 500000 instructions"),
    "private memory": (lambda: array("private", 1 << 32), "the limit is 4294967296"),
    "local memory": (lambda: array("local", (1 << 20) + 1), "there are 1048576"),
    "SPIR-V type depth": (lambda: spirv_type_depth(256), "more than 255 deep"),
}


@pytest.fixture(scope="module")
def launch(compile_c, tmp_path_factory):
    program, folder = compile_c(Path(__file__).with_name("launch.c")), tmp_path_factory.mktemp("limits")
    (folder / "large.h").write_text(f"/*{' ' * (1 << 20)}*/")
    (folder / "empty.h").write_text("")

    def run(text, tier):
        name = "input.cl"
        (folder / name).write_text(text)
        if text.startswith("Op"):
            subprocess.run(["spirv-as", "--target-env", "spv1.4", name, "-o", "input.spv"], cwd=folder, check=True)
            name = "input.spv"
        settings = os.environ | {"WEFTCL_CACHE_DIR": "", "WEFTCL_TIER": tier}
        return subprocess.check_output([program, name], cwd=folder, env=settings, text=True, timeout=300)

    return run


@pytest.mark.parametrize("tier", ["quick", "best"])
@pytest.mark.parametrize("limit", WITHIN)
def test_within(launch, limit, tier):
    assert launch(WITHIN[limit](), tier) == "7\n"


@pytest.mark.parametrize("limit", BEYOND)
def test_beyond(launch, limit):
    text, message = BEYOND[limit]
    assert message in launch(text(), "quick")
