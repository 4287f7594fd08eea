"""The host-API benchmarks print a row only once its result is checked, so each must print all of its rows."""

import subprocess
from pathlib import Path

import pytest

import contest


@pytest.mark.parametrize(("name", "rows"), [("transfers", 36), ("objects", 21)])
def test_every_row_is_right(compile_c, name, rows):
    client = compile_c(Path(contest.__file__).with_name(f"{name}.c"))
    result = subprocess.run([client], capture_output=True, text=True, timeout=120)
    assert (result.returncode, result.stderr, len(result.stdout.splitlines())) == (0, "", rows)
