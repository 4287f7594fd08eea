"""The packages in dist/, used outside the checkout with no variable set. `make test-dist` builds them first."""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
[WHEEL], [DEB] = ROOT.glob("dist/*.whl"), ROOT.glob("dist/*.deb")
PLATFORMS = "import pyopencl; print(*(platform.name for platform in pyopencl.get_platforms()), sep=',')"


@pytest.fixture
def run(tmp_path):
    def run(*command, **variables):
        environment = {"PATH": os.defpath, "HOME": str(tmp_path)} | variables
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)

    return run


def assert_runs_the_yardstick(run, tmp_path, python, library):
    shutil.copytree(ROOT / "bench", tmp_path / "bench")
    options = ["--size=small", "--rounds=1", "--seconds=0.02"]
    table = run(python, "bench/yardstick.py", "kernels", f"weftcl={library}", *options)
    assert table.endswith("\nfailed 0\n"), table


def assert_has_every_notice(text):
    parts = re.findall(r"\n={79}\n(.*)\n={79}\n(?=\n(.))", text)
    assert {"LLVM", "zlib", "Zstandard", "cudarc", "clap"} < {re.split("[: ]", name)[0] for name, _ in parts}
    # A few crates have no file of their own, and the texts of these licences are there anyway.
    covered = re.compile(r"\S+ \d\S*: (MIT OR )?Apache-2.0( WITH LLVM-exception)?")
    assert [name for name, start in parts if start != "[" and not covered.fullmatch(name)] == []


def test_the_wheel_is_small_and_has_its_notices():
    assert WHEEL.stat().st_size < 40e6
    assert_has_every_notice(zipfile.ZipFile(WHEEL).read("weftcl/THIRD-PARTY-NOTICES.txt").decode())


def test_pyopencl_finds_the_wheel_and_pip_removes_all_of_it(run, tmp_path):
    venv = tmp_path / "a venv"
    python = venv / "bin/python"
    run(sys.executable, "-m", "venv", "--without-pip", venv)

    def pip(*arguments):
        subprocess.run([sys.executable, "-m", "pip", "-q", "--python", python, *arguments], check=True)

    def files():
        """All but the bytecode that other packages get when they are imported."""
        return {path for path in venv.rglob("*") if "__pycache__" not in path.parts or "weftcl" in path.parts}

    pip("install", "--no-compile", "-c", ROOT / "tests/requirements.txt", "pyopencl", "scipy")
    before = files()
    pip("install", WHEEL)
    # The system's folder may have other drivers, or the Debian package.
    assert run(python, "-c", PLATFORMS, OPENCL_VENDOR_PATH=str(tmp_path)) == "WeftCL\n"
    assert "No problem" in run(venv / "bin/weftcl", "doctor", "--root", tmp_path)
    assert "already names" in run(venv / "bin/weftcl", "install", "--python")
    assert_runs_the_yardstick(run, tmp_path, python, *venv.rglob("libweftcl.so"))
    pip("uninstall", "-y", "weftcl")
    assert files() == before


@pytest.fixture
def unpacked(run, tmp_path):
    run("dpkg-deb", "--extract", DEB, "root")
    return tmp_path / "root"


def test_the_debian_package_names_a_library_that_works(run, tmp_path, unpacked):
    library = unpacked / (unpacked / "etc/OpenCL/vendors/weftcl.icd").read_text().strip().removeprefix("/")
    assert_runs_the_yardstick(run, tmp_path, sys.executable, library)
    assert run(unpacked / "usr/bin/weftcl", "run", "--", "clinfo", "--list").startswith("Platform #0: WeftCL")


def test_the_debian_package_is_complete(run, unpacked):
    depends = run("dpkg-deb", "--field", DEB, "Depends")
    assert depends == "libc6 (>= 2.17), libgcc-s1, ocl-icd-libopencl1 | libopencl1\n"
    assert_has_every_notice((unpacked / "usr/share/doc/weftcl/copyright").read_text())
    assert "doctor" in run("zcat", unpacked / "usr/share/man/man1/weftcl.1.gz")
    assert sum("doctor" in path.read_text() for path in unpacked.glob("usr/share/**/*completions*/*weftcl*")) == 3


def test_the_oldest_glibc_is_enough(run, tmp_path, unpacked):
    """The old dynamic linker becomes the command's own, since the command looks for its library beside itself."""
    old, command = Path(os.environ["WEFTCL_SYSROOT"], "lib64"), unpacked / "usr/lib/weftcl/weftcl"
    run(ROOT / "target/packaging/bin/patchelf", "--set-interpreter", *old.glob("ld-linux*"), command)
    (tmp_path / "k.cl").write_text("kernel void k(global float *p) { p[get_global_id(0)] = sin(*p); }")
    path = f"{old}:{old.parents[2]}/lib"
    assert "ret" in run(command, "build", "k.cl", "--emit", "asm", LD_LIBRARY_PATH=path)
