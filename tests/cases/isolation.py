"""Runs one case in a new process: `python isolation.py FILE FUNCTION`."""

import contextlib
import os
import resource
import runpy
import signal
import subprocess
import sys
import tempfile
import warnings

import pyopencl as cl

from harness import TIME_LIMIT_S, describe_exit

MEMORY_LIMIT_BYTES = 3 << 30


def run_isolated(file, name):
    """Give why the case failed, with all that it printed, or None. No process of its group is left."""
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as log:
        process = subprocess.Popen(
            [sys.executable, __file__, file, name], cwd=folder,
            env=os.environ | {"XDG_CACHE_HOME": folder, "TMPDIR": folder},
            stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True)
        try:
            code = process.wait(TIME_LIMIT_S)
        except subprocess.TimeoutExpired:
            return f"no result after {TIME_LIMIT_S} s"
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        log.seek(0)
        return f"{describe_exit(code)}\n{log.read().decode(errors='replace')}" if code else None


def run_here(file, name):
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    ceiling = resource.getrlimit(resource.RLIMIT_DATA)[1]
    if ceiling == resource.RLIM_INFINITY or ceiling > MEMORY_LIMIT_BYTES:
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_LIMIT_BYTES, ceiling))
    warnings.simplefilter("ignore", cl.CompilerWarning)
    runpy.run_path(file)[name]()


if __name__ == "__main__":
    run_here(*sys.argv[1:])
