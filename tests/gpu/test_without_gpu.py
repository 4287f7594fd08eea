"""What the GPU device does on any machine."""

import os
import re
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

# Says that it was loaded, and finds no card.
DRIVER = """#include <unistd.h>
__attribute__((constructor)) static void loaded(void) { write(1, "loaded ", 7); }
int cuDriverGetVersion(int *version) { return *version = 13000, 0; }
int cuInit(unsigned flags) { return 100; }
"""


@pytest.mark.parametrize(("kind", "output"), [("CPU", "1"), ("DEFAULT", "1"), ("ALL", "loaded 1")])
def test_cuda_is_loaded_only_when_a_gpu_is_asked_for(tmp_path, kind, output):
    command = ["cc", "-w", "-shared", "-xc", "-", "-o", tmp_path / "libcuda.so.1"]
    subprocess.run(command, input=DRIVER, text=True, check=True)
    (tmp_path / "libcuda.so").symlink_to("libcuda.so.1")
    script = f"import pyopencl as cl; print(len(cl.get_platforms()[0].get_devices(cl.device_type.{kind})))"
    environment = os.environ | {"LD_LIBRARY_PATH": str(tmp_path)}
    child = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True, check=True)
    assert (child.stdout.strip(), child.stderr) == (output, "")


def test_the_ptx_of_a_program_assembles(library, tmp_path):
    source, ptx = tmp_path / "two.cl", tmp_path / "two.ptx"
    source.write_text("""
        constant float table[] = {1, 2, 3};
        float twice(float x) { return 2 * sin(x); }
        kernel void first(global float *p, local float *q) { *q = table[(int)*p]; barrier(0); *p = twice(q[1]); }
        kernel void second(write_only image2d_t out, float4 colour) {
            local int seen;
            write_imagef(out, (int2)atomic_inc(&seen), twice(colour.x));
            printf("%f", colour.y);
        }
    """)
    subprocess.run([library.with_name("weftcl"), "build", source, "--emit", "ptx", "-o", ptx], check=True)
    assert ptx.read_text().count(".entry") == 2
    (ptxas,) = Path(sysconfig.get_path("purelib")).glob("nvidia/*/bin/ptxas")
    subprocess.run([ptxas, "-arch=sm_90", ptx, "-o", os.devnull], check=True)


@pytest.mark.parametrize(
    ("body", "instruction"),
    [
        ("*p = rsqrt(p[1] * p[1] + 0.01f);", "rsqrt.approx.ftz.f32"),
        ("*p = rsqrt(p[1] * p[2] + 0.01f);", "rsqrt.approx.f32"),
        ("*p = rsqrt(p[1] * p[1] + 1e-40f);", "rsqrt.approx.f32"),
        ("*p = sqrt(p[1]);", "sqrt.approx.f32"),
        ("*p /= p[1];", "rcp.approx.ftz.f32"),
        ("local float a[9]; a[n] = 1; barrier(0); *p = *a;", r"local_memory\+128"),
        ("*p = p[n];", "mul.wide.s32"),
        ("float sum = 0; for (int i = 0; i < n; i++) sum += p[3 * i]; *p = sum;", r"add.s64\s+\S+ \S+ 12;"),
    ],
)
def test_the_ptx_has_the_right_instruction(library, tmp_path, body, instruction):
    source = tmp_path / "one.cl"
    source.write_text(f"kernel void k(global float *p, int n) {{ {body} }}")
    command = [library.with_name("weftcl"), "build", source, "--emit", "ptx"]
    assert re.search(instruction, subprocess.run(command, capture_output=True, text=True, check=True).stdout)
