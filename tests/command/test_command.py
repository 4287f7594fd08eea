"""The `weftcl` command beside the library under test."""

import shutil
import signal
from pathlib import Path

import numpy as np
import pyopencl as cl
import pytest

STORE = "kernel void store(global int *out) { *out = VALUE; }\n"


def stored_by(binary: Path) -> int:
    context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
    queue, out = cl.CommandQueue(context), np.zeros(1, np.int32)
    buffer = cl.Buffer(context, cl.mem_flags.READ_WRITE, 4)
    cl.Program(context, context.devices, [binary.read_bytes()]).build().store(queue, (1,), None, buffer)
    cl.enqueue_copy(queue, out, buffer)
    return int(out[0])


def test_devices_are_those_of_the_api(weftcl):
    device = cl.get_platforms()[0].get_devices()[0]
    listing = weftcl("devices").stdout
    assert listing.startswith(f"0: {device.name} (CPU)\n")
    assert f"compute units  {device.max_compute_units}\n" in listing


def test_run_makes_weftcl_the_only_platform(weftcl):
    platforms = [line for line in weftcl("run", "--", "clinfo", "--list").stdout.splitlines() if "Platform" in line]
    assert platforms == ["Platform #0: WeftCL"]


def test_clinfo_finds_no_error(weftcl):
    report = weftcl("run", "--", "clinfo").stdout
    assert "Device Name" in report
    assert [line for line in report.splitlines() if ": error " in line or "size mismatch" in line] == []


def test_run_passes_arguments_and_the_exit_on(weftcl):
    assert weftcl("run", "printf", "%s|", "-g", "two words", "--help").stdout == "-g|two words|--help|"
    assert weftcl("run", "--", "sh", "-c", "exit 7").returncode == 7
    assert weftcl("run", "--", "sh", "-c", "kill $$").returncode == -signal.SIGTERM
    missing = weftcl("run", "--", "no-such-program")
    assert (missing.returncode, "cannot run `no-such-program`" in missing.stderr) == (127, True)


def test_run_refuses_a_folder_that_others_can_write(weftcl):
    Path(weftcl("run", "--", "printenv", "OCL_ICD_VENDORS").stdout.strip()).chmod(0o777)
    result = weftcl("run", "--", "true")
    assert (result.returncode, "others can write to it" in result.stderr) == (1, True)


def test_a_missing_library_is_named(weftcl, library, tmp_path):
    result = weftcl("devices", command=shutil.copy(library.with_name("weftcl"), tmp_path))
    assert (result.returncode, "libweftcl.so is missing" in result.stderr) == (1, True)


@pytest.mark.parametrize(("emit", "marks"), [([], ["fn @store", "i32 12345"]), (["--emit", "asm"], ["12345", "ret"])])
def test_build_prints_text(weftcl, tmp_path, emit, marks):
    (tmp_path / "k.cl").write_text(STORE)
    result = weftcl("build", "k.cl", "-DVALUE=12345", *emit)
    assert (result.returncode, result.stderr) == (0, "")
    assert all(mark in result.stdout for mark in marks), result.stdout


@pytest.mark.parametrize(("options", "value"), [
    (["-D", "VALUE=40 + 2"], 42),
    (['-DVALUE=sizeof("a b")'], 4),
    (["-cl-std=CL3.0", "-DVALUE=__OPENCL_C_VERSION__"], 300),
    (["-DVALUE=__FAST_RELAXED_MATH__", "-w", "-cl-fast-relaxed-math"], 1),
])
def test_options_reach_the_binary(weftcl, tmp_path, options, value):
    (tmp_path / "k.cl").write_text(STORE)
    assert weftcl("build", *options, "k.cl", "--emit", "binary", "-o", "k.bin").stderr == ""
    assert stored_by(tmp_path / "k.bin") == value


def test_headers_are_found_beside_the_file_and_in_folders(weftcl, tmp_path):
    files = {"my kernels/k.cl": f'\ufeff#include "near.h"\r\n{STORE}', "my kernels/near.h": "#include <far.h>",
             "my headers/far.h": "#define VALUE 9"}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    assert weftcl("build", "my kernels/k.cl", "-I", "my headers", "--emit", "binary", "-o", "k.bin").stderr == ""
    assert stored_by(tmp_path / "k.bin") == 9


def test_a_source_error_names_the_place_and_keeps_the_old_output(weftcl, tmp_path):
    (tmp_path / "k.cl").write_text(f"\n{STORE}")
    (tmp_path / "k.ir").write_text("old")
    result = weftcl("build", "k.cl", "-o", "k.ir")
    assert (result.returncode, (tmp_path / "k.ir").read_text()) == (1, "old")
    assert all(part in result.stderr for part in ["k.cl:2:45", STORE.strip(), "^"]), result.stderr


@pytest.mark.parametrize(("arguments", "cause"), [
    (["missing.cl"], "cannot read missing.cl"),
    (["k.cl", "-cl-fastest"], "`-cl-fastest`"),
    (["k.cl", "-DVALUE", "-o", "./k.cl"], "would overwrite the input"),
    (["k.cl", "-DVALUE", "-o", "nowhere/k.ir"], "cannot write nowhere/k.ir"),
])
def test_build_says_what_stopped_it(weftcl, tmp_path, arguments, cause):
    (tmp_path / "k.cl").write_text(STORE)
    result = weftcl("build", *arguments)
    assert (result.returncode, result.stdout, (tmp_path / "k.cl").read_text()) == (1, "", STORE)
    assert cause in result.stderr
