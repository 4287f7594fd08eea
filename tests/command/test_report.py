"""`weftcl build --report`"""

import re
import sysconfig
from collections import defaultdict
from pathlib import Path

import pytest

SAMPLE = Path(__file__).with_name("reported.cl")
SHARE = """kernel void share(global float *p, local float *tile, int step) {
    tile[get_local_id(0)] = p[get_global_id(0) * step];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 1) p[get_group_id(0)] = tile[1];
}
"""


@pytest.fixture
def report(weftcl, tmp_path):
    """The report on a text, for a machine without a card, and by default without ptxas."""

    def run(source, *options, path=""):
        (tmp_path / "a file.cl").write_bytes(source if isinstance(source, bytes) else source.encode())
        result = weftcl("build", "a file.cl", "--report", *options, CUDA_VISIBLE_DEVICES="", PATH=path)
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout

    return run


def remarks(report):
    """By line number."""
    found, number = defaultdict(set), 0
    for line, said in re.findall(r"^ +(\d*) \| +(?:\^ (.*))?", report, re.MULTILINE):
        number = int(line or number)
        if not line:
            found[number].add(said)
    return found


def table(report):
    rows = report.split("\nthreads ")[1].split("\n\n")[0].splitlines()[1:]
    return [re.split(r"  +", row.strip()) for row in rows]


def test_each_line_gets_its_remarks(report):
    source = SAMPLE.read_text()
    comments = {number: line.partition(" // ")[2] for number, line in enumerate(source.splitlines(), 1)}
    assert remarks(report(source)) == {number: set(said.split(" | ")) for number, said in comments.items() if said}


def test_each_kernel_has_its_memory_and_width(report):
    kernels = dict(re.findall(r"^kernel (\w+)\n(.*?)(?=^kernel |\Z)", report(SAMPLE.read_text()), re.M | re.S))
    assert list(kernels) == ["patterns", "records", "loops", "arrays", "banks"]
    assert "Local memory: 16.2 KiB" in kernels["banks"]
    assert "private memory 256 B" in kernels["arrays"]
    assert re.search(r"CPU: vectors of (4|8|16) work-items along dimension 0.*private memory 0 B", kernels["records"])


def test_what_is_known_of_the_launch_counts(report):
    assert "read: CPU strided by a variable; GPU not coalesced" in remarks(report(SHARE))[2]
    assert "read: CPU consecutive; GPU coalesced" in remarks(report(SHARE, "--arg", "step=1"))[2]
    assert "read: CPU strided by -8 B; GPU not coalesced" in remarks(report(SHARE, "--arg", "step=-2"))[2]
    by_row = SHARE.replace("get_local_id(0) == 1", "get_local_id(1) == 1")
    assert "branch: uniform" in remarks(report(by_row, "--local", "32x4"))[4]
    assert "branch: CPU uniform; GPU diverges only at an edge" in remarks(report(by_row, "--local", "16x4"))[4]
    assert "Local memory: 0 B + `tile`\n" in report(SHARE)
    assert "Local memory: 4.00 KiB\n" in report(SHARE, "--arg", "tile=4096")


def test_without_an_assembler_the_registers_are_unknown(report):
    text = report(SHARE, "--arg", "tile=49152")
    assert "registers are unknown" in text
    assert table(text)[::4] == [["32", "at most 6%", "local memory"], ["512", "at most 100%"]]


def test_ptxas_gives_the_registers(report):
    (ptxas,) = Path(sysconfig.get_path("purelib")).glob("nvidia/*/bin/ptxas")
    light = table(report(SHARE, path=str(ptxas.parent)))
    assert [row[0] for row in light] == ["32", "64", "128", "256", "512", "1024"]
    assert (light[0][2:], light[3][2:]) == (["0 B", "50%", "the number of blocks"], ["0 B", "100%"])
    # All the values are live at once.
    names = [f"v{number}" for number in range(100)]
    loads = "".join(f"float {name} = p[get_local_id(0) + {64 * at}];" for at, name in enumerate(names))
    steps = "".join(f"{a} = {a} * {b} + 1;" for a, b in zip(names, names[1:] + names[:1], strict=True))
    source = f"kernel void k(global float *p, int n) {{ {loads} barrier(1); while (n--) {{ {steps} }} *p = v0; }}"
    *_, roomy, largest = table(report(source, path=str(ptxas.parent)))
    assert (int(roomy[1]) > 100, roomy[2:]) == (True, ["0 B", "25%", "registers"])
    assert (largest[1], largest[2] != "0 B", largest[3:]) == ("64", True, ["50%", "registers"])


def test_a_kernel_that_no_gpu_can_run_still_has_its_report(report):
    text = report(SHARE, "--local", "2048")
    assert "GPU: its groups have 2048 work-items" in text
    assert "read: CPU strided by a variable" in remarks(text)[2]


def test_a_header_and_untidy_text_are_quoted_in_their_place(report, tmp_path):
    (tmp_path / "get.h").write_text("\nint get(global int *p) {\n\treturn p[0];\n}\n")
    source = b'\xef\xbb\xbf#include "get.h"\r\nkernel void k(global int *p) {\r\n/*\xe9\x1b*/ p[1] = get(p);\r\n}\r\n'
    text = report(source)
    assert re.findall(r"--> (?:\./)?(.*)", text) == ["a file.cl", "get.h"]
    assert "\x1b" not in text
    pointed = [line[len(mark)] for line, mark in re.findall(r"^(.*\d \|.*)\n( +\| +)\^", text, re.MULTILINE)]
    assert pointed == ["=", "["]


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        (["--report", "--arg", "stpe=1"], 1, "weftcl: no kernel has an integer or local parameter `stpe`"),
        (["--report", "--arg", "step=5000000000"], 1, "`step` cannot be 5000000000"),
        (["--report", "--arg", "step"], 2, "has no `=`"),
        (["--report", "--local", "0"], 2, "from 1 to 8192"),
        (["--report", "--emit", "asm"], 2, "cannot be used with"),
        (["--local", "64"], 2, "--report"),
    ],
)
def test_a_mistake_is_explained(weftcl, tmp_path, options, status, message):
    (tmp_path / "share.cl").write_text(SHARE)
    result = weftcl("build", "share.cl", *options)
    assert (result.returncode, result.stdout, message in result.stderr) == (status, "", True), result.stderr


def test_the_report_follows_the_plan_that_runs(weftcl):
    text = weftcl("build", SAMPLE, "--report", WEFTCL_PLAN="4,2,1", PATH="", CUDA_VISIBLE_DEVICES="").stdout
    assert "vectors of 4 work-items along dimension 0, 2 such at a time" in text
