"""The examples for MPI and Dask, with real processes on this machine."""

import hashlib
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

EXAMPLES = Path(__file__).parents[2] / "examples/clusters"
CPUS = sorted(os.sched_getaffinity(0))[:4]


def mpiexec(ranks, *command, **variables):
    launcher = [Path(sys.executable).with_name("mpiexec"), "-launcher", "fork", "-hosts", "127.0.0.1", "-n", str(ranks)]
    return subprocess.run(["taskset", "-c", ",".join(map(str, CPUS)), *launcher, *command], env=os.environ | variables,
                          stdout=subprocess.PIPE, text=True, timeout=120, check=True).stdout


def plate_by_numpy():
    plate = (np.arange(500)[:, None] * np.arange(512) % 101).astype(np.float32)
    for _ in range(200):
        around = np.pad(plate, 1)
        plate = np.float32(0.2) * (plate + around[1:-1, :-2] + around[1:-1, 2:] + around[:-2, 1:-1] + around[2:, 1:-1])
    return plate


def test_any_number_of_ranks_gives_the_same_plate_from_one_cache(tmp_path):
    digest = hashlib.sha256(plate_by_numpy()).hexdigest()[:16]
    # The first run's ranks fill the cache at once, and the others load from it.
    for ranks in (3, 2, 1):
        output = mpiexec(ranks, sys.executable, EXAMPLES / "heat_mpi.py", WEFTCL_CACHE_DIR=str(tmp_path))
        assert output.endswith(f"digest {digest}\n")
        assert any(path.is_file() for path in tmp_path.rglob("*"))


@pytest.mark.parametrize("ranks", [1, 2, 5])
@pytest.mark.parametrize("options", [[], ["-bind-to", "hwthread"], ["sh", "-c", '"$@"; true', "wrapper"]])
def test_ranks_of_an_unchanged_program_divide_the_cores(library, ranks, options):
    command = [library.with_name("weftcl"), "devices"]
    alone = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    cores = min(len(CPUS), int(re.search(r"compute units +(\d+)", alone)[1]))
    each = 1 if "-bind-to" in options else max(cores // ranks, 1)
    listings = mpiexec(ranks, *options, *command, CUDA_VISIBLE_DEVICES="")
    assert re.findall(r"compute units +(\d+)", listings) == [str(each)] * ranks


def test_the_setting_overrides_the_share(library):
    assert f"compute units  {len(CPUS)}\n" in mpiexec(2, library.with_name("weftcl"), "devices", WEFTCL_THREADS="999")


def test_the_dask_job_survives_the_loss_of_a_worker(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    import collatz_dask as example
    from distributed import Client, wait

    alone = example.Searcher()
    alone.setup(None)
    expected = [alone.longest_in(block) for block in range(example.BLOCKS)]
    assert max(expected) == (597, 3732423)

    with example.two_workers() as cluster, Client(cluster) as client:
        processes = client.run(os.getpid)
        assert len({os.getpid(), *processes.values()}) == 3
        futures = example.submit(client)
        # The worker dies with a result that no other has.
        first = wait(futures, timeout=60, return_when="FIRST_COMPLETED").done.pop()
        [holder] = client.who_has([first])[first.key]
        os.kill(processes[holder], signal.SIGKILL)
        assert [future.result(timeout=60) for future in futures] == expected
