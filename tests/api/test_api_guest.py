"""The library in a C program that exits, unloads it, starves it of stack, or runs for long."""

import os
import subprocess
from pathlib import Path

import pytest


@pytest.fixture(scope="module")
def guest(compile_c):
    return compile_c(Path(__file__).with_name("guest.c"))


@pytest.mark.parametrize("way", ["at_exit", "small_stack", "reload", "flat_memory"])
def test_host(guest, library, way):
    # Without a cache, every kernel is really compiled.
    environment = os.environ | {"WEFTCL_CACHE_DIR": ""}
    run = subprocess.run([guest, way, library], env=environment, capture_output=True, text=True, timeout=120)
    assert (run.returncode, run.stderr) == (0, "")
