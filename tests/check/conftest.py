import json
import os
import subprocess
from dataclasses import dataclass

import pytest


@dataclass
class Report:
    status: int
    output: str
    text: str
    json: dict


@pytest.fixture(scope="session")
def check(library, tmp_path_factory):
    """Runs a program under `weftcl check`."""

    def run(*command, options=(), cwd=None, **settings) -> Report:
        path = tmp_path_factory.mktemp("check") / "report.json"
        done = subprocess.run([library.with_name("weftcl"), "check", "--json", path, *options, "--", *command],
                              cwd=cwd, env=os.environ | settings, capture_output=True, text=True, timeout=600)
        return Report(done.returncode, done.stdout, done.stderr, json.loads(path.read_text()))

    return run
