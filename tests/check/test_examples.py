"""Runs the commands on each example's page, and compares their output with what the page shows.

A line `...` stands for any lines. After `# numbers vary`, so does a number for any other, except in excerpts of source.
"""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"
PAGES = sorted(EXAMPLES.glob("*/README.md"))
# A number with any unit, whose prefix changes with it.
NUMBER = r"~?(?:0x[\da-f]+|\d[\d.]*)(?: (?:[nµm]?s|[kKMG]?i?B(?:/s)?)\b)?"
# Where the system offers hardware counters, the table of kernels has further columns.
COUNTERS = r"(?: +(?:IPC|cache|branch|[\d.]+|-)){0,3}"


def pattern_of(line: str, numbers_vary: bool) -> str:
    if line == "...":
        return r"(?:.*\n)*?"
    if not numbers_vary or re.match(r" *(-->|\d+ \|)", line):
        return re.escape(line) + r" *\n"
    pieces = (" +".join(map(re.escape, re.split(" +", piece))) for piece in re.split(NUMBER, line))
    return NUMBER.join(pieces) + COUNTERS + r" *\n"


def sessions(page: Path) -> list[tuple[str, str]]:
    """Each command, with the output that is shown for it."""
    blocks = re.findall(r"^```console\n(.*?)^```", page.read_text(), re.M | re.S)
    return [session for block in blocks for session in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.M)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.parent.name)
def test_page_shows_the_real_output(page, library, tmp_path):
    shutil.copy(EXAMPLES / "example.h", tmp_path)
    folder = shutil.copytree(page.parent, tmp_path / page.parent.name)
    environment = os.environ | {"PATH": f"{library.parent}{os.pathsep}{os.environ['PATH']}"}
    assert len(sessions(page)) >= 3
    for command, shown in sessions(page):
        output = subprocess.run(command, shell=True, cwd=folder, env=environment, stdout=subprocess.PIPE,
                                stderr=subprocess.STDOUT, text=True, timeout=120).stdout
        pattern = "".join(pattern_of(line, "# numbers vary" in command) for line in shown.splitlines())
        assert re.fullmatch(pattern + r"\n*", output), f"$ {command}\n{output}"


def test_every_page_is_listed():
    listed = re.findall(r"\]\(([\w-]+/README.md)\)", (EXAMPLES / "README.md").read_text())
    assert sorted(EXAMPLES / path for path in listed) == PAGES


def test_the_manual_quotes_a_page():
    (report,) = re.findall(r"^```\n(error.*?)^```", (ROOT / "docs/checking.md").read_text(), re.M | re.S)
    assert report in (EXAMPLES / "running-sum/README.md").read_text()
