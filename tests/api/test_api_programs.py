"""Building, linking, binaries and the disk cache."""

import ctypes
from pathlib import Path

import numpy as np
import pyopencl as cl
import pytest

from raw_api import download, refused, status, words

pytestmark = pytest.mark.filterwarnings("ignore:Pre-build attribute access")

STORE = "kernel void k(global int *p) { *p = VALUE; }"


def result(queue, program):
    buffer = cl.Buffer(queue.context, 0, 4)
    cl.Kernel(program, "k")(queue, (1,), None, buffer)
    return download(queue, buffer)[0]


def load(context, binary):
    return cl.Program(context, context.devices, [binary])


def test_a_good_build_has_an_empty_log_and_a_bad_one_names_the_place(device, context):
    good = cl.Program(context, STORE).build("-DVALUE=1")
    assert good.get_build_info(device, cl.program_build_info.LOG) == ""
    with pytest.raises(cl.Error, match=r"(?s)VALUE.*:1:37"):
        cl.Program(context, STORE).build()
    with refused(status.INVALID_BUILD_OPTIONS):
        cl.Program(context, STORE).build("-no-such-option")


def test_constants_do_not_depend_on_the_hosts_rounding_mode(context, queue):
    libm, to_nearest, toward_zero = ctypes.CDLL("libm.so.6"), 0, 0xC00
    assert libm.fesetround(toward_zero) == 0
    try:
        program = cl.Program(context, STORE).build("-DVALUE=as_int(0.1f)+as_int(1.0f/3.0f)")
        assert libm.fegetround() == toward_zero
    finally:
        libm.fesetround(to_nearest)
    assert result(queue, program) == 0x3DCCCCCD + 0x3EAAAAAB


def test_a_program_with_kernels_is_not_built_again(api, context, queue):
    program = cl.Program(context, STORE).build("-DVALUE=1")
    kernel = api.create("clCreateKernel", program, b"k")
    assert api.clBuildProgram(program, 0, None, b"-DVALUE=2", None, None) == status.INVALID_OPERATION
    assert api.clReleaseKernel(kernel) == 0
    assert api.clBuildProgram(program, 0, None, b"-DVALUE=2", None, None) == 0
    assert result(queue, program) == 2


def test_units_headers_and_libraries_link(context, queue):
    header = cl.Program(context, "int twice(int); extern constant int base;")
    main = cl.Program(context, '#include "lib/twice.h"\n' + STORE).compile(
        ["-DVALUE=twice(base)"], headers=[("lib/twice.h", header)]
    )
    unit = cl.Program(context, "constant int base = 21; int twice(int x) { return 2 * x; }").compile()
    library = cl.link_program(context, [unit], "-create-library")
    assert result(queue, cl.link_program(context, [main, load(context, library.binaries[0])])) == 42
    for inputs in ([main], [main, unit, library]):
        with refused(status.LINK_PROGRAM_FAILURE):
            cl.link_program(context, inputs)


def test_recursion_across_units_is_refused(context):
    sources = ["int g(int); int f(int x) { return g(x); }", "int f(int); int g(int x) { return f(x); }"]
    with refused(status.LINK_PROGRAM_FAILURE):
        cl.link_program(context, [cl.Program(context, source).compile() for source in sources])


def test_each_program_has_its_own_variables(context, queue):
    source = "global int count = 5; kernel void k(global int *p) { *p = ++count; }"
    first, second = (cl.Program(context, source).build("-cl-std=CL3.0") for _ in range(2))
    assert [result(queue, program) for program in (first, first, second)] == [6, 7, 6]


def test_a_binary_reloads_and_any_damage_is_refused(api, device, context, queue):
    (binary,) = cl.Program(context, STORE).build("-DVALUE=9").binaries
    assert result(queue, load(context, binary).build()) == 9
    for at in range(len(binary)):
        flipped = np.frombuffer(binary, np.uint8).copy()
        flipped[at] ^= 0x10
        for data, length in ((flipped, len(binary)), (binary, max(at, 1))):
            attempt = api.attempt(
                "clCreateProgramWithBinary", context, 1, words(device), words(length), words(data), None
            )
            assert attempt == (0, status.INVALID_BINARY)


def test_the_stored_binary_of_format_1_still_loads(context, queue):
    """It is `STORE`, built with `-DVALUE=6*7` by the first release. Never write it again."""
    assert result(queue, load(context, Path(__file__).with_name("format-1.bin").read_bytes()).build()) == 42


def test_the_disk_cache_notices_edited_and_new_headers(context, queue, tmp_path, monkeypatch):
    monkeypatch.setenv("WEFTCL_CACHE_DIR", str(tmp_path / "cache"))
    first, second = tmp_path / "first", tmp_path / "second"
    # Only a source that takes a while to compile is cached.
    source = "".join(f"int f{i}(int x) {{ return x + {i}; }}\n" for i in range(3000)) + '#include "value.h"\n' + STORE

    def build():
        return cl.Program(context, source).build(["-I", str(first), "-I", str(second)])

    for value, folder in enumerate([second, second, first]):
        folder.mkdir(exist_ok=True)
        (folder / "value.h").write_text(f"#define VALUE {value}\n")
        build()
        assert any((tmp_path / "cache").glob("*/*"))
        assert result(queue, build()) == value


@pytest.mark.parametrize("leaf", ["barrier(CLK_LOCAL_MEM_FENCE)", "*p = sub_group_reduce_add(*p)"])
def test_a_doubling_tree_of_convergent_calls_is_refused_when_built(context, leaf):
    def source(leaf, depth):
        levels = "".join(f"void f{n + 1}(global int *p) {{ f{n}(p); f{n}(p); }}" for n in range(depth))
        return f"void f0(global int *p) {{ {leaf}; }} {levels} kernel void k(global int *p) {{ f{depth}(p); }}"

    cl.Program(context, source(leaf, 8)).build()
    cl.Program(context, source("*p = abs(*p)", 80)).build()
    with pytest.raises(cl.Error, match="the kernel `k` is too large"):
        cl.Program(context, source(leaf, 80)).build()


def test_nulls_are_stripped_from_the_source(api, context):
    program = api.create("clCreateProgramWithSource", context, 2, words(b"a\0b\0", b"c"), words(4, 0))
    assert bytes(api.query("clGetProgramInfo", np.uint8, program, cl.program_info.SOURCE)) == b"abc\0"


def test_only_a_kernel_from_source_reports_its_attributes(context):
    program = cl.Program(context, "__attribute__((vec_type_hint(int))) kernel void k() {}").build()
    again = load(context, program.binaries[0]).build()
    assert [cl.Kernel(it, "k").attributes for it in (program, again)] == ["vec_type_hint(int)", ""]


def test_a_sub_device_uses_the_binary_of_its_parent(device, parts):
    context = cl.Context([device, parts[0]])
    binary = cl.Program(context, STORE).build("-DVALUE=3").binaries[0]
    program = cl.Program(context, [device], [binary]).build()
    assert result(cl.CommandQueue(context, parts[0]), program) == 3


def test_each_device_may_have_other_kernels(api, parts):
    source = b"""
        #if VALUE == 1
        kernel void extra() {}
        #endif
        kernel void unlike(TYPE x) {}
        __attribute__((reqd_work_group_size(VALUE, 1, 1))) kernel void k(global int *p) { *p = get_local_size(0); }"""
    context = cl.Context(parts)
    handle = api.create("clCreateProgramWithSource", context, 1, words(source), None)
    for part, options in zip(parts, [b"-DVALUE=1 -DTYPE=int", b"-DVALUE=2 -DTYPE=long"], strict=True):
        assert api.clBuildProgram(handle, 1, words(part), options, None, None) == 0
    assert api.attempt("clCreateKernel", handle, b"unlike") == (0, status.INVALID_KERNEL_DEFINITION)
    (kernel,), buffer = cl.Program.from_int_ptr(handle, False).all_kernels(), cl.Buffer(context, 0, 4)
    for size, part in enumerate(parts, 1):
        queue = cl.CommandQueue(context, part)
        kernel(queue, (2,), None, buffer)
        assert download(queue, buffer) == [size]
        assert kernel.get_work_group_info(cl.kernel_work_group_info.COMPILE_WORK_GROUP_SIZE, part) == [size, 1, 1]
