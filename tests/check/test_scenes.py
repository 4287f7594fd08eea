"""Commands without an order, and memory that is used while it is mapped."""

import sys
from pathlib import Path

import pytest

import raw_api
import scenes


@pytest.fixture(scope="module")
def findings(check):
    report = check(sys.executable, scenes.__file__, PYTHONPATH=str(Path(raw_api.__file__).parent))
    assert report.json["status"] == 0, report.text
    return report.json["findings"]


def scene_of(finding: dict) -> str:
    return (finding["kernel"] or "").rpartition("_")[0]


@pytest.mark.parametrize("name", scenes.SCENES)
def test_scene(name, findings):
    kind, _ = scenes.SCENES[name]
    own = [finding for finding in findings if scene_of(finding) == name]
    assert [(finding["kind"], finding["variable"]) for finding in own] == ([(kind, "data")] if kind else []), own


def test_every_finding_belongs_to_a_scene(findings):
    assert [finding for finding in findings if scene_of(finding) not in scenes.SCENES] == []
