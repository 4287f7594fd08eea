"""Machine code that one process makes and a later one finds on disk."""

import os
import subprocess
import sys
from pathlib import Path

# The cache is written in the background, so the process waits until its entry is there.
CLIENT = """
import os, pathlib, sys, time
import numpy as np
import pyopencl as cl

context = cl.Context(cl.get_platforms()[0].get_devices(cl.device_type.CPU))
queue, data = cl.CommandQueue(context), np.arange(4, dtype=np.int32)
buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=data)
source = "constant int by[] = {%s, 1}; kernel void k(global int *p) { int i = get_global_id(0); p[i] *= by[i / 3]; }"
cl.Program(context, source % sys.argv[1]).build().k(queue, (4,), None, buffer)
cl.enqueue_copy(queue, data, buffer)
print(*data)
while len(list(pathlib.Path(os.environ["WEFTCL_CACHE_DIR"]).glob("*/[0-9a-f]*"))) < int(sys.argv[2]):
    time.sleep(0.01)
"""


def launch(folder: Path, factor: int, entries: int) -> tuple[str, bool]:
    """The kernel's results, and whether its code came from the cache."""
    settings = {"WEFTCL_CACHE_DIR": str(folder), "WEFTCL_DUMP": "times", "PYOPENCL_NO_CACHE": "1"}
    command = [sys.executable, "-c", CLIENT, str(factor), str(entries)]
    done = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True, timeout=60, check=True)
    return done.stdout.strip(), "from the disk cache" in done.stderr


def test_only_the_same_kernel_gets_its_code_from_the_cache(tmp_path):
    assert launch(tmp_path, 2, entries=1) == ("0 2 4 3", False)
    assert launch(tmp_path, 2, entries=1) == ("0 2 4 3", True)
    assert launch(tmp_path, 5, entries=2) == ("0 5 10 3", False)
