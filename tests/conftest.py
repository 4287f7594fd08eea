"""Makes the library under test the only platform that the loader finds, with a cache of its own.

WEFTCL_LIBRARY names the library. The default is the dev profile's.
"""

import os
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
LIBRARY = Path(os.environ.get("WEFTCL_LIBRARY", ROOT / "target/debug/libweftcl.so")).resolve()
if not LIBRARY.is_file():
    raise pytest.UsageError(f"{LIBRARY} is missing: run `make test`, or set WEFTCL_LIBRARY")

# The loader and PyOpenCL read their settings once, so these come before any test module is imported.
SCRATCH = tempfile.TemporaryDirectory(prefix="weftcl-tests-")
Path(SCRATCH.name, "weftcl.icd").write_text(str(LIBRARY))
os.environ.pop("OCL_ICD_FILENAMES", None)
os.environ |= {
    "OCL_ICD_VENDORS": SCRATCH.name,
    "XDG_CACHE_HOME": SCRATCH.name,
    "PYOPENCL_NO_CACHE": "1",
    "OPENBLAS_NUM_THREADS": "1",
}


def pytest_unconfigure() -> None:
    SCRATCH.cleanup()


@pytest.fixture(scope="session")
def library() -> Path:
    return LIBRARY


@pytest.fixture(scope="session")
def compile_c(tmp_path_factory: pytest.TempPathFactory) -> Callable[..., Path]:
    """Compiles a C client of the system's loader, with any further arguments for the compiler."""

    def compile_client(source: Path, *arguments: str) -> Path:
        program = tmp_path_factory.mktemp("client") / source.stem
        subprocess.run(["cc", "-O1", "-Wall", source, "-o", program, "-lOpenCL", "-pthread", *arguments], check=True)
        return program

    return compile_client


@pytest.fixture
def weftcl(library: Path, tmp_path: Path) -> Callable[..., subprocess.CompletedProcess[str]]:
    """Runs the command in the test's folder, with no platform set up for it, and with any further variables."""

    def run(*arguments: str | Path, command: Path | None = None, **variables: str) -> subprocess.CompletedProcess[str]:
        environment = os.environ | {"OCL_ICD_VENDORS": str(tmp_path), "TMPDIR": str(tmp_path)} | variables
        return subprocess.run([command or library.with_name("weftcl"), *arguments], cwd=tmp_path, env=environment,
                              capture_output=True, text=True, timeout=60)

    return run
