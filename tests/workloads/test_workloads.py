"""Every benchmark workload gives right results at its small size, from source and from Clang's SPIR-V."""

from pathlib import Path

import numpy as np
import pyopencl as cl
import pytest

import trial

trial.load(Path(trial.__file__).with_name("workloads"))

# Clang 22 takes the sign of a conversion's operand from the wrong place, so its SPIR-V means something else.
MISCOMPILED_BY_CLANG = {"alpha_blend", "fir_short", "sliding_bytes"}
# It leaves `atomic_max` as a call to nothing.
MISCOMPILED_BY_CLANG |= {"region_statistics", "raster_triangles"}
# Its modules fail `spirv-val`: a null event has an operand, and `OpAny` takes a scalar.
MISCOMPILED_BY_CLANG |= {"lifting_wavelet", "jump_flood"}
CASES = [(name, "source") for name in trial.WORKLOADS]
CASES += [(name, "spirv") for name in trial.WORKLOADS if name not in MISCOMPILED_BY_CLANG]


@pytest.fixture(scope="module")
def cpu_queue():
    return cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices(cl.device_type.CPU)))


@pytest.mark.parametrize(("name", "language"), CASES)
def test_workload(cpu_queue, name, language):
    workload, run = trial.WORKLOADS[name], trial.Trial(cpu_queue, "small")
    run.rng = np.random.default_rng(1)
    workload.describe(run)
    run.build(workload.source, spirv=language == "spirv")
    # Later launches may use code that is specialised further.
    for launches in (1, 8):
        for _ in range(launches):
            run.run()
        run.check()
