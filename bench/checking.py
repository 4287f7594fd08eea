#!/usr/bin/env python3
"""What `weftcl check` costs on the yardstick's workloads.

    checking.py speed  WEFTCL [--only a,b]
    checking.py memory WEFTCL [--only a,b]

WEFTCL is the command. `speed` compares it with `oclgrind --data-races --uninitialized`. Each workload's small size is
doubled until Oclgrind takes `--seconds`, and both run that size. `memory` gives the peak that checking adds at the CPU
size, against the allowance of ten times the buffers plus 64 MiB.
"""

from __future__ import annotations

import argparse
import os
import re
import statistics
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyopencl as cl

from trial import WORKLOADS, Trial, load

HERE = Path(__file__).resolve().parent
OCLGRIND = ["oclgrind", "--data-races", "--uninitialized"]
MIB = 1 << 20


class ScaledTrial(Trial):
    """A workload at a multiple of its small size, up to the CPU's, that counts the bytes of its memory objects."""

    def __init__(self, queue: cl.CommandQueue, name: str, scale: int) -> None:
        super().__init__(queue, "small")
        self.scale, self.can_grow, self.bytes = scale, False, 0
        WORKLOADS[name].describe(self)
        self.build(WORKLOADS[name].source)

    def size(self, *, small: int, cpu: int, gpu: int) -> int:
        self.can_grow |= small * self.scale < cpu
        return min(small * self.scale, cpu)

    def upload(self, array: np.ndarray) -> cl.Buffer:
        self.bytes += array.nbytes
        return super().upload(array)

    def image(self, pixels: np.ndarray) -> cl.Image:
        self.bytes += pixels.nbytes
        return super().image(pixels)


def grow(queue: cl.CommandQueue, name: str, seconds: float) -> list[float]:
    scale = 1
    while (took := (trial := ScaledTrial(queue, name, scale)).run()) < seconds and trial.can_grow:
        scale *= 2
    trial.check()
    return [scale, took]


def repeat(queue: cl.CommandQueue, name: str, scale: float) -> list[float]:
    trial = ScaledTrial(queue, name, int(scale))
    times = [trial.run(), statistics.median(trial.repeat(0.1))]
    trial.check()
    return times


def peak(queue: cl.CommandQueue, name: str, _: float) -> list[float]:
    trial = ScaledTrial(queue, name, sys.maxsize)
    # Working out the right answers has made a peak of its own.
    Path("/proc/self/clear_refs").write_text("5")
    seconds = trial.run()
    kib = int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])
    trial.check()
    return [kib * 1024, trial.bytes, seconds]


MEASURES = {measure.__name__: measure for measure in (grow, repeat, peak)}


def under(tool: list[str], measure: str, settings: dict[str, float]) -> dict[str, list[float]]:
    """What a child process under `tool` measures for each workload, given that workload's setting."""
    command = [*tool, sys.executable, __file__, measure, *(f"{name}={value}" for name, value in settings.items())]
    environment = os.environ | {"WEFTCL_CACHE_DIR": "", "OPENBLAS_NUM_THREADS": "1", "PYOPENCL_NO_CACHE": "1"}
    child = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    measured = {name: list(map(float, numbers)) for name, *numbers in map(str.split, child.stdout.splitlines())}
    if len(measured) < len(settings):
        raise ChildProcessError(f"{child.stderr}{' '.join(command)} failed")
    return measured


def speed(weftcl: str, names: list[str], seconds: float) -> None:
    theirs: dict[str, list[float]] = {}
    for name in names:
        try:
            theirs |= under(OCLGRIND, "grow", {name: seconds})
        except ChildProcessError:
            print(f"{name} is left out, since Oclgrind crashes or gives a wrong result")
    names = list(theirs)
    ours = under([weftcl, "check", "--"], "repeat", {name: scale for name, (scale, _) in theirs.items()})
    print(f"{'ms':<20}{'scale':>6}{'Oclgrind':>10}{'first run':>11}{'steady':>9}"
          f"{'Oclgrind / first':>18}{'/ steady':>10}")
    ratios = {name: [theirs[name][1] / time for time in ours[name]] for name in names}
    for name in names:
        (scale, took), (first, steady) = theirs[name], ours[name]
        print(f"{name:<20}{scale:6.0f}{took * 1e3:10.0f}{first * 1e3:11.1f}{steady * 1e3:9.2f}"
              f"{ratios[name][0]:18.0f}{ratios[name][1]:10.0f}")
    first, steady = map(statistics.geometric_mean, zip(*ratios.values(), strict=True))
    print(f"geomean {steady:.0f} steady, and {first:.0f} for the first run, which generates code")


def memory(weftcl: str, names: list[str]) -> None:
    print(f"{'MiB':<20}{'buffers':>9}{'extra':>8}{'of allowance':>14}{'seconds checked':>17}")
    for name in names:
        (plain, buffers, _), (checked, _, seconds) = (
            under([weftcl, tool, "--"], "peak", {name: 0})[name] for tool in ("run", "check"))
        extra, allowance = checked - plain, 10 * buffers + 64 * MIB
        print(f"{name:<20}{buffers / MIB:9.1f}{extra / MIB:8.1f}{extra / allowance:14.0%}{seconds:17.2f}", flush=True)


def main() -> None:
    load(HERE / "workloads/core.py")
    if measure := MEASURES.get(sys.argv[1] if sys.argv[1:] else ""):
        queue = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()[:1]))
        for name, setting in (argument.split("=") for argument in sys.argv[2:]):
            print(name, *measure(queue, name, float(setting)))
        return
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["speed", "memory"])
    parser.add_argument("weftcl")
    parser.add_argument("--only", help="workloads, comma-separated")
    parser.add_argument("--seconds", type=float, default=1, help="how long Oclgrind is to take at least")
    args = parser.parse_args()
    names = args.only.split(",") if args.only else list(WORKLOADS)
    if unknown := set(names) - set(WORKLOADS):
        sys.exit(f"there is no workload {', '.join(sorted(unknown))}")
    if args.what == "speed":
        speed(args.weftcl, names, args.seconds)
    else:
        memory(args.weftcl, names)


if __name__ == "__main__":
    main()
