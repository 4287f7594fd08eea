"""Each faulty kernel is reported once, at its line, and no correct one is reported."""

import sys

import pytest

import corpus

FAULTY = [case for case in corpus.CASES if case.kind]


@pytest.fixture(scope="module", params=["quick", "best"])
def tier(request):
    return request.param


def run_all(check, tier: str, variant: str, count: int) -> list[dict]:
    report = check(sys.executable, corpus.__file__, variant, WEFTCL_TIER=tier)
    assert (report.json["status"], report.json["launches"]) == (0, count), report.text
    return report.json["findings"]


@pytest.fixture(scope="module")
def of_faulty(check, tier):
    return run_all(check, tier, "faulty", len(FAULTY))


@pytest.fixture(scope="module")
def of_correct(check, tier):
    return run_all(check, tier, "correct", len(corpus.CASES))


@pytest.mark.parametrize("case", FAULTY, ids=lambda case: case.kernel)
def test_fault_is_reported_once_at_its_line(case, of_faulty):
    findings = [finding for finding in of_faulty if finding["kernel"] == case.kernel]
    assert [finding["kind"] for finding in findings] == [case.kind], findings
    sites = findings[0]["sites"]
    assert case.lines <= {site["line"] for site in sites}, sites
    assert all(site["text"] and site["text"] in case.source for site in sites)


def test_no_other_fault_is_reported(of_faulty):
    assert {finding["kernel"] for finding in of_faulty} <= {case.kernel for case in FAULTY}


def test_correct_kernels_are_clean(of_correct):
    assert [f"{finding['kernel']}: {finding['headline']}" for finding in of_correct] == []
