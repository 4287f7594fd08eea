"""What a build from source says when the machine lacks something."""

import os
import subprocess
from pathlib import Path


def needs(**variables):
    return subprocess.run(["sh", "packaging/needs.sh"], cwd=Path(__file__).parents[2], env=os.environ | variables,
                          capture_output=True, text=True)


def test_this_machine_lacks_nothing():
    result = needs()
    assert (result.returncode, result.stderr) == (0, "")


def test_all_that_is_missing_is_in_one_command(tmp_path):
    (tmp_path / "rustc").write_text("#!/bin/sh\necho rustc 1.63.0")
    (tmp_path / "rustc").chmod(0o755)
    result = needs(LLVM_SYS_221_PREFIX=str(tmp_path), PATH=f"{tmp_path}:{os.environ['PATH']}")
    assert (result.returncode, "sudo apt install cargo-web llvm-22-dev\n" in result.stderr) == (1, True)
