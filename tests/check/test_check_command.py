"""The reports and the exit status of `weftcl check`."""

import signal
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
OWN_STATUS = 7


@pytest.fixture(scope="module")
def careless(compile_c):
    return compile_c(HERE / "careless.c", "-g")


def test_clean_program_keeps_its_status(check, careless):
    report = check(careless)
    assert (report.status, report.text) == (OWN_STATUS, "weftcl check: no findings in 0 launches\n")
    assert report.json == {"findings": [], "notes": [], "launches": 0, "complete": True, "status": 7, "signal": None}


def test_clean_program_keeps_its_signal(check, careless):
    report = check(careless, "abort")
    assert (report.status, report.json["signal"]) == (-signal.SIGABRT, signal.SIGABRT)


def test_processor_stands_in_for_a_gpu(check, careless):
    assert check(careless).output == "CPU\n"
    assert check(careless, options=["--as-gpu"]).output == "GPU\n"


@pytest.mark.parametrize(("fault", "count"), [("loop", 5000), ("fork", 10000)])
def test_failed_call_is_one_report_with_its_line(check, careless, fault, count):
    report = check(careless, fault, cwd=HERE)
    (finding,) = report.json["findings"]
    assert (report.status, finding["kind"], finding["count"], report.json["notes"]) == (1, "failed-call", count, [])
    assert finding["headline"].startswith("`clEnqueueReadBuffer` failed with CL_INVALID_VALUE: 64 bytes at offset 1 ")
    (site,) = finding["sites"]
    assert site["file"] == "careless.c"
    assert site["text"] == (HERE / "careless.c").read_text().split("\n")[site["line"] - 1]
    assert "clEnqueueReadBuffer(queues[0]" in site["text"]
    assert f"{site['text']}\n   |             {'^' * 19} returns CL_INVALID_VALUE\n" in report.text


def test_findings_outlast_a_crash(check, careless):
    report = check(careless, "crash")
    assert report.status == 1
    assert 5000 * 63 // 64 <= report.json["findings"][0]["count"] <= 5000


def test_program_without_line_numbers_has_no_site(check, compile_c):
    (finding,) = check(compile_c(HERE / "careless.c"), "loop").json["findings"]
    assert (finding["sites"], finding["count"]) == ([], 5000)


def test_unordered_commands_show_both_calls(check, careless):
    (finding,) = check(careless, "unordered").json["findings"]
    assert finding["headline"].startswith("a copy to the host reads bytes 8 to 23 of an object, which a fill writes")
    assert [site["text"].split("(")[0].strip() for site in finding["sites"]] == [
        "clEnqueueReadBuffer", "clEnqueueFillBuffer"]


def test_notes_do_not_fail_a_run(check, careless):
    report = check(careless, "notes")
    assert (report.status, report.json["findings"]) == (OWN_STATUS, [])
    assert [(note["kind"], note["count"]) for note in report.json["notes"]] == [
        ("failed-query", 1), ("leak", 3), ("leak", 1)]
    assert "note[leak]: an event was never released (3 times)\n" in report.text


def test_text_of_the_program_stays_text(check):
    name = 'a"b\\c\x1b[2J'
    program = ("import pyopencl as cl\n"
               "program = cl.Program(cl.Context(), 'kernel void k() {}').build()\n"
               f"cl.Kernel(program, {name!r})")
    report = check(sys.executable, "-c", program)
    assert name in report.json["findings"][0]["headline"]
    assert "\x1b" not in report.text[report.text.index("error[failed-call]"):]


def test_bad_json_path_is_refused_before_the_run(library, tmp_path):
    command = [library.with_name("weftcl"), "check", "--json", tmp_path / "no/file", "--", "touch", tmp_path / "ran"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, "cannot write" in done.stderr, list(tmp_path.iterdir())) == (1, True, [])
