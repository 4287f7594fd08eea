"""The library in C programs that exit, fork, unload it, starve it, hold another LLVM, or run for long."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent


@pytest.fixture(scope="module")
def host(compile_c):
    return compile_c(HERE / "host.c", "-rdynamic")


@pytest.fixture(scope="module")
def system(compile_c):
    return compile_c(HERE / "system.c", "-rdynamic")


def run(*command, code=0, folder=None, **settings):
    """What the command printed. A setting of None is removed. Without a cache, every kernel is really compiled."""
    environment = os.environ | {"WEFTCL_CACHE_DIR": ""} | settings
    environment = {name: str(value) for name, value in environment.items() if value is not None}
    done = subprocess.run(command, env=environment, cwd=folder, capture_output=True, text=True, timeout=600)
    assert (done.returncode, done.stderr) == (code, ""), done.stdout
    return done.stdout


def files(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


@pytest.mark.parametrize("way", ["at_exit", "static_destructor", "thread_destructor"])
def test_work_at_the_very_end(host, way):
    assert run(host, way) == "done"


@pytest.mark.parametrize(
    "way",
    ["small_stack", "llvm_before", "llvm_after_and_shut_down", "fork_during_a_command", "fork_amid_short_commands"],
)
def test_host(host, way):
    run(host, way)


def test_a_plug_in_is_unloaded_and_loaded_again(compile_c):
    """Each time it takes the loader with it, and the loader closes the library."""
    script = """if True:
        import _ctypes, ctypes, sys
        for _ in range(3):
            plug_in = ctypes.CDLL(sys.argv[1])
            plug_in.plain()
            _ctypes.dlclose(plug_in._handle)
            assert "libOpenCL" not in open("/proc/self/maps").read()
    """
    run(sys.executable, "-c", script, compile_c(HERE / "host.c", "-shared", "-fPIC"))


def test_memory_stays_flat(compile_c):
    """What the C library keeps for each thread to reuse would count as in use."""
    rounds = os.environ.get("WEFTCL_CHURN_ROUNDS", "20000")
    print(run(compile_c(HERE / "churn.c"), rounds, GLIBC_TUNABLES="glibc.malloc.tcache_count=0"))


@pytest.mark.parametrize("home", [None, "", "relative", "/dev/null"])
def test_no_home_folder(host, tmp_path, home):
    run(host, "plain", folder=tmp_path, HOME=home, XDG_CACHE_HOME=None, WEFTCL_CACHE_DIR=None)
    assert list(tmp_path.iterdir()) == []


def test_a_limit_on_file_size_does_not_end_the_host(host, tmp_path):
    run(host, "file_size_limit", WEFTCL_CACHE_DIR=tmp_path)


@pytest.mark.parametrize("fault", ["read_only", "full"])
def test_a_cache_that_cannot_be_written(system, tmp_path, fault):
    run(system, fault, WEFTCL_CACHE_DIR=tmp_path)
    # The process may have ended before it removed its temporary file.
    assert all(path.name.startswith(".tmp") for path in files(tmp_path))


def test_a_killed_writer_leaves_nothing_that_is_trusted(system, tmp_path):
    """The program waits until it has written an entry, so it ends only if it found none."""
    run(system, "killed", code=-signal.SIGKILL, WEFTCL_CACHE_DIR=tmp_path)
    (half,) = files(tmp_path)
    assert half.name.startswith(".tmp") and half.stat().st_size > 0
    run(system, "none", WEFTCL_CACHE_DIR=tmp_path)


@pytest.mark.parametrize(
    "settings",
    [
        {"group": "0::/jobs/one", "jobs/one/cgroup.controllers": "cpu", "jobs/one/cpu.max": "100000 100000"},
        {"group": "0::/jobs/one", "jobs/one/cgroup.controllers": "cpu", "jobs/cpu.max": "20000 100000"},
        {"group": "1:cpu:/job", "cpu/job/cpu.cfs_quota_us": "100000", "cpu/job/cpu.cfs_period_us": "100000"},
    ],
)
def test_a_cgroups_quota_limits_the_compute_units(system, tmp_path, settings):
    if run(system, "cgroup", tmp_path) == "1":
        pytest.skip("there is only one core")
    for name, text in settings.items():
        path = tmp_path / ("proc/self/cgroup" if name == "group" else f"sys/fs/cgroup/{name}")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text + "\n")
    assert run(system, "cgroup", tmp_path) == "1"
