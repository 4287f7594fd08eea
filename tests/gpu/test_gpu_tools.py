"""What `weftcl profile` and `weftcl build --report` learn from a card. tests/command profiles more on it."""

import re
import sys

import pyopencl as cl
import pytest

GPUS = [device for device in cl.get_platforms()[0].get_devices() if device.type == cl.device_type.GPU]
if not GPUS:
    pytest.skip("there is no GPU", allow_module_level=True)

# Prints the nanoseconds that its events give.
SPIN = """
import sys, numpy as np, pyopencl as cl
launches, rounds = map(int, sys.argv[1:])
context = cl.Context(cl.get_platforms()[0].get_devices(cl.device_type.GPU)[:1])
queue = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)
spin = cl.Program(context, '''kernel void spin(global uint *p, uint rounds) {
    uint x = *p;
    for (uint i = 0; i < rounds; i++) x = x * x + i;
    *p = x;
}''').build().spin
buffer, total = cl.Buffer(context, 0, 4), 0
for _ in range(launches):
    event = spin(queue, (1,), None, buffer, np.uint32(rounds))
    event.wait()
    total += event.profile.end - event.profile.start
print(total)
"""


@pytest.mark.parametrize(("launches", "rounds", "mark"), [(20, 2_000_000, ""), (2000, 50_000, "~")])
def test_a_profile_agrees_with_the_events(weftcl, launches, rounds, mark):
    result = weftcl("profile", sys.executable, "-c", SPIN, str(launches), str(rounds))
    count, estimated, time, unit = re.search(r"^spin +(\d+) +(~?)([\d.]+) (m?s)", result.stderr, re.M).groups()
    assert (int(count), estimated) == (launches, mark)
    assert float(time) * {"ms": 1e6, "s": 1e9}[unit] == pytest.approx(int(result.stdout), rel=0.25)


def test_the_driver_gives_the_registers(weftcl, tmp_path):
    (tmp_path / "k.cl").write_text("""kernel void k(global int *p) {
        int counts[100];
        counts[p[get_global_id(0)]] = 1;
        barrier(CLK_GLOBAL_MEM_FENCE);
        *p = counts[p[1]];
    }""")
    report = weftcl("build", "k.cl", "--report", PATH="").stdout
    assert f"GPU ({GPUS[0].name})" in report
    registers, occupancy = re.search(r"^ +256 +(\d+) +400 B +(\d+)%", report, re.M).groups()
    assert (4 <= int(registers) <= 32, occupancy) == (True, "100")
