"""`weftcl profile`, on the processor and on a card if there is one."""

import itertools
import json
import os
import re
import signal
import subprocess
from collections import Counter, defaultdict
from pathlib import Path

import pyopencl as cl
import pytest

HERE = Path(__file__).parent
HAS_GPU = any(device.type == cl.device_type.GPU for device in cl.get_platforms()[0].get_devices())
GPU = pytest.param("gpu", marks=pytest.mark.skipif(not HAS_GPU, reason="there is no GPU"))
on_both = pytest.mark.parametrize("device", ["cpu", GPU])


@pytest.fixture(scope="module")
def client(compile_c):
    return compile_c(HERE / "profiled.c")


@pytest.fixture
def profile(weftcl, client):
    """The report on a scene of the client."""

    def run(device, scene, *options, **variables):
        result = weftcl("profile", *options, "--", client, device, scene, **variables)
        assert result.returncode == 0, result.stderr
        return result.stderr

    return run


def row(report, name):
    (line,) = (line for line in report.splitlines() if line.startswith(f"{name}  "))
    return re.split(r"  +", line)[1:]


def wastes(report):
    return re.findall(r"^waste: (.*)", report, re.MULTILINE)


@on_both
def test_the_tables_count_what_ran(weftcl, client, device):
    result = weftcl("profile", "--", client, device, "swapping")
    report = result.stderr
    assert (result.returncode, result.stdout) == (0, "20\n")
    launches, _, share, _, *sizes = row(report, "advance")
    assert (launches, share, sizes[:2]) == ("21", "100%", ["262144 (+1)", "64"])
    assert row(report, "from source")[0] == "1"
    assert row(report, "code generation")[::2] == ["1", "advance"]
    for name, size in [("read", "1.00 MiB"), ("fill", "512 KiB"), ("copy at creation", "1.00 MiB")]:
        count, _, moved, bandwidth = row(report, name)
        assert (count, moved, bandwidth[-3:]) == ("1", size, "B/s")
    assert wastes(report) == []


@on_both
@pytest.mark.parametrize(
    ("scene", "waste"),
    [
        ("round_trip", "1.00 MiB were read and then written back as they were, 20 times"),
        ("copying", "A buffer of 1.00 MiB was copied over another between launches that use both, 19 times"),
        ("rebuilding", "Built 5 times in the same way: the program of `advance` and others"),
        ("varying", "Built 21 times with different options"),
        ("tiny", "`advance` was launched 3000 times"),
        ("narrow_groups", "The local size 3 leaves"),
    ],
)
def test_a_waste_is_named(profile, device, scene, waste):
    (found,) = wastes(profile(device, scene, WEFTCL_TIER="best"))
    assert found.startswith(waste)


@on_both
@pytest.mark.parametrize("scene", ["streaming", "restoring", "narrow_but_free", "full_groups"])
def test_what_only_looks_like_a_waste_is_none(profile, device, scene):
    assert wastes(profile(device, scene, WEFTCL_TIER="best")) == []


def test_short_commands_are_sampled_and_still_counted(profile):
    report = profile("cpu", "tiny_steps")
    assert (row(report, "advance")[0], row(report, "read")[::2]) == ("3000", ["3000", "11.7 KiB"])
    assert row(report, "advance")[1].startswith("~")
    assert any(waste.startswith("A buffer of 16 B was copied") and " 299 times" in waste for waste in wastes(report))


@on_both
def test_a_map_moves_memory_only_from_a_gpu(profile, device):
    expected = ["1.00 MiB of an object left a GPU and went back to one, 19 times"] * (device == "gpu")
    assert [waste.split(" (")[0] for waste in wastes(profile(device, "mapping"))] == expected


@on_both
def test_a_command_buffer_counts(profile, device):
    name, count = {"cpu": ("advance", "6"), "gpu": ("(command buffers)", "3")}[device]
    assert row(profile(device, "recorded"), name)[0] == count


@on_both
def test_waits_count(profile, device):
    assert row(profile(device, "overlapping"), "clWaitForEvents")[0] == "1"


def test_forked_and_killed_processes_count(weftcl, client):
    result = weftcl("profile", "--", client, "cpu", "forking")
    assert (result.returncode, row(result.stderr, "advance")[0]) == (-signal.SIGKILL, "9")
    assert "2 processes" in result.stderr


def test_the_programs_of_a_script_count_together(weftcl, client, tmp_path):
    result = weftcl("profile", "sh", "-c", '"$0" cpu swapping; "$0" cpu copying; exit 7', client)
    assert (result.returncode, row(result.stderr, "advance")[0]) == (7, "41")
    assert not list(tmp_path.rglob("chunk-*"))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_an_interrupted_run_gets_its_report(library, client, send, number):
    command = ["env", "--default-signal", library.with_name("weftcl"), "profile", client, "cpu", "endless"]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdout=pipe, stderr=pipe, text=True, start_new_session=True) as child:
        assert child.stdout.readline().startswith("waiting")
        send(child.pid, number)
        report = child.communicate(timeout=60)[1]
    assert (child.returncode, row(report, "advance")[0]) == (-number, "2")


def test_a_program_without_room_for_records_runs_on(weftcl, client):
    result = weftcl("profile", "sh", "-c", 'ulimit -f 1; exec "$0" cpu swapping', client, WEFTCL_CACHE_DIR="")
    assert (result.returncode, result.stdout, "incomplete" in result.stderr) == (0, "20\n", True)


def test_mistakes_are_explained_and_spoil_no_file(weftcl, tmp_path):
    assert "built and enqueued nothing" in weftcl("profile", "true").stderr
    unwritable = weftcl("profile", "--trace", "no/such.json", "touch", "ran")
    assert (unwritable.returncode, "cannot write no/such.json" in unwritable.stderr) == (1, True)
    assert not (tmp_path / "ran").exists()
    (tmp_path / "old.json").write_text("old")
    assert weftcl("profile", "--trace", "old.json", "no-such-program").returncode == 127
    assert (tmp_path / "old.json").read_text() == "old"


def test_counters_give_ratios(profile, compile_c):
    if subprocess.run([compile_c(HERE / "counters.c", "-w")]).returncode:
        pytest.skip("the system allows no counters")
    stand_in = str(compile_c(HERE / "counters.c", "-shared", "-fPIC", "-w"))
    cells = row(profile("cpu", "swapping", LD_PRELOAD=stand_in), "advance")[6:]
    assert (float(cells[0]), cells[1:]) == (pytest.approx(1, abs=0.2), ["0.00", "0.00"])


@on_both
def test_a_trace_has_calls_queues_and_devices(weftcl, client, tmp_path, device):
    program, trace = tmp_path / 'pro"gr\\am', tmp_path / 'tr"a\\ce.json'
    program.symlink_to(client)
    trace.write_text("longer than the trace" * 100_000)
    assert weftcl("profile", "--trace", trace, program, device, "overlapping").returncode == 0
    events = json.loads(trace.read_text())["traceEvents"]
    assert str(program) in [event["args"]["name"] for event in events if event["name"] == "process_name"]
    slices = [event for event in events if event["ph"] == "X"]
    counts = Counter((event["cat"], event["name"]) for event in slices)
    assert counts["call", "clEnqueueNDRangeKernel"] == counts["queue", "advance"] == counts["kernel", "advance"] == 20
    assert counts["command", "MarkerWithWaitList"] == 1
    (build,) = (event for event in slices if event["name"] == "build from source")
    assert 'we"ird\\name.cl' in build["args"]["files"]
    assert Counter(event["ph"] for event in events if event["cat"] == "enqueue") == {"s": 21, "f": 21}

    # A viewer drops a slice that overlaps another on its track without lying within it.
    tracks = defaultdict(list)
    for event in slices:
        start = round(event["ts"] * 1000)
        tracks[event["pid"], event["tid"]].append((start, start + round(event["dur"] * 1000)))
    for spans in tracks.values():
        assert not [(a, b) for a, b in itertools.permutations(spans, 2) if a[0] < b[0] < a[1] < b[1]]
