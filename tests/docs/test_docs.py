"""The manual's commands and examples.

On a page that is run, each `sh` block is run in order, and a `text` block that follows gives its output, with … for
anything. A block of code after a line that ends in a `file.name`: is saved as that file. Any other is a quotation from
the sources.
"""

import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"([^\n]*)\n\n( *)```(\w*)\n(.*?)\n\2```", re.DOTALL)
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@pytest.mark.parametrize("name", ["getting-started.md", "clusters.md", "contributing.md"])
def test_the_page_runs(name, library, tmp_path):
    if name == "contributing.md" and library.parent.name != "debug":
        pytest.skip("kernel-test is used from the dev profile")
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    path = os.pathsep.join([str(library.parent), str(Path(sys.executable).parent), os.environ["PATH"]])
    # MPICH's launcher would otherwise look the machine's name up.
    (tmp_path / "hosts").write_text("127.0.0.1\n")
    environment = os.environ | {"PATH": path, "HYDRA_HOST_FILE": str(tmp_path / "hosts")}
    output = None
    for before, _, language, block in BLOCK.findall((ROOT / "docs" / name).read_text()):
        code = textwrap.dedent(block) + "\n"
        if language == "sh":
            output = subprocess.run(["bash", "-ec", code], cwd=tmp_path, env=environment, stdout=subprocess.PIPE,
                                    text=True, timeout=120, check=True).stdout
        elif language == "text":
            assert re.fullmatch(re.escape(code).replace("…", ".*"), output), output
        elif file := re.search(r"`(\w+\.\w+)`( does)?:$", before):
            (tmp_path / file[1]).write_text(code)
        else:
            assert any(code.strip() in source.read_text() for source in ROOT.glob("crates/*/[cs]*/*.[cr][ls]")), code
    assert output is not None


@every_page
def test_commands_and_options_exist(page, library):
    text = page.read_text()
    shown = [block for _, _, language, block in BLOCK.findall(text) if language == "sh"]
    lines = [line.split("  #")[0] for block in shown for line in block.splitlines()] + re.findall(r"`([^`\n]+)`", text)
    targets = re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE)
    for line in lines:
        if match := re.search(r"(?:^|[ /])weftcl ([a-z]+)((?:(?! -- ).)*)", line):
            usage = subprocess.run([library.with_name("weftcl"), match[1], "--help"], capture_output=True, text=True)
            assert usage.returncode == 0, line
            assert all(option in usage.stdout for option in re.findall(r" (--[a-z-]+)", match[2])), line
        if match := re.match(r"make((?: [a-z][\w-]*)+)", line):
            assert set(match[1].split()) <= set(targets), line


@every_page
def test_links_and_paths_lead_somewhere(page):
    text = page.read_text()
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings], path
    paths = re.findall(r"`((?:bench|crates|examples|packaging|tests)/[\w./-]+)[` ]", text)
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_the_chart_shows_the_current_figures():
    chart = subprocess.run([sys.executable, ROOT / "bench/chart.py"], capture_output=True, text=True, check=True).stdout
    assert chart == (ROOT / "docs/speed.svg").read_text(), "run `python3 bench/chart.py > docs/speed.svg`"


def test_the_readme_shows_a_report_of_a_tested_example():
    (report,) = [block for _, _, language, block in BLOCK.findall(PAGES[0].read_text()) if language == "text"]
    assert report in (ROOT / "examples/running-sum/README.md").read_text()
