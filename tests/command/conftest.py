import os
import subprocess
from pathlib import Path

import pytest

# Answers as a driver with one device does. FAULT is a statement that it runs first.
DRIVER = r"""#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
static cl_int give(const void *value, size_t size, void *to, size_t *needed) {
    if (to) memcpy(to, value, size);
    return *needed = size, 0;
}
static cl_icd_dispatch table;
static void *object = &table;
static cl_int list(void *to, cl_uint *count) {
    if (to) *(void **)to = &object;
    return count ? *count = 1, 0 : 0;
}
static cl_int platforms(cl_uint room, void *to, cl_uint *count) { FAULT; return list(to, count); }
static cl_int devices(void *platform, cl_ulong kind, cl_uint room, void *to, cl_uint *count) { return list(to, count); }
static cl_int info(void *of, cl_uint name, size_t room, void *to, size_t *needed) {
    return name == CL_DEVICE_TYPE ? give(&(cl_ulong){KIND}, 8, to, needed) : give("Acme", 5, to, needed);
}
static cl_icd_dispatch table = {0, (void *)info, (void *)devices, (void *)info};
void *clGetExtensionFunctionAddress(const char *name) { return platforms; }
"""


class Machine:
    """A system of folders, with a loader and nothing else."""

    def __init__(self, root: Path, command: Path):
        self.root, self.command = root, command
        self.vendors = root / "etc/OpenCL/vendors"
        self.vendors.mkdir(parents=True)
        self.loader = "libOpenCL.so.1"
        # `false` is a Python with no PyOpenCL.
        self.environment = {"PATH": os.defpath, "WEFTCL_PYTHON": "false", "LD_LIBRARY_PATH": str(root)}

    def run(self, *arguments: str) -> subprocess.CompletedProcess:
        command = [self.command, *arguments, "--root", self.root, "--loader", self.loader]
        return subprocess.run(command, env=self.environment, capture_output=True, text=True, timeout=60, umask=0o077)

    def compile(self, name: str, source: str, *options: str) -> Path:
        command = ["cc", "-w", "-shared", "-fPIC", "-o", self.root / name, *options, "-xc", "-"]
        subprocess.run(command, input=source, text=True, check=True)
        return self.root / name

    def driver(self, name: str = "acme", *options: str, fault: str = "", kind: str = "CPU") -> Path:
        """Registers another vendor's driver, and gives its vendor file."""
        library = self.compile(f"lib{name}.so", DRIVER, f"-DFAULT={fault}", f"-DKIND=CL_DEVICE_TYPE_{kind}", *options)
        return self.vendor_file(name, f"{library}\n")

    def vendor_file(self, name: str, text: str) -> Path:
        (self.vendors / f"{name}.icd").write_text(text, newline="")
        return self.vendors / f"{name}.icd"

    def card(self, vendor: str) -> None:
        folder = self.root / "sys/bus/pci/devices/0000:01:00.0"
        folder.mkdir(parents=True)
        (folder / "vendor").write_text(f"{vendor}\n")
        (folder / "class").write_text("0x030200\n")

    def copy_loader(self, to: Path) -> None:
        found = subprocess.run(["cc", "-print-file-name=libOpenCL.so.1"], capture_output=True, text=True, check=True)
        to.parent.mkdir(parents=True)
        to.write_bytes(Path(found.stdout.strip()).read_bytes())

    def conda(self) -> Path:
        """Activates a conda environment with a loader, and gives the folder of its vendor files."""
        self.copy_loader(self.root / "conda/lib/libOpenCL.so.1")
        self.environment["CONDA_PREFIX"] = str(self.root / "conda")
        return self.root / "conda/etc/OpenCL/vendors"

    def pyopencl(self, python: str, prefix: str = "venv") -> Path:
        """Gives `python` a PyOpenCL with its own loader, and gives the folder of its vendor files."""
        package = self.root / prefix / "site-packages/pyopencl"
        self.copy_loader(package / ".libs/libOpenCL-0123.so.1.0.0")
        (package / "__init__.py").touch()
        self.environment |= {"WEFTCL_PYTHON": python, "PYTHONPATH": str(package.parent)}
        return package / ".libs"


@pytest.fixture
def machine(library, tmp_path):
    return Machine(tmp_path / "a machine", library.with_name("weftcl"))
