"""`weftcl install` and `uninstall`, and what comes from the definitions of the command line."""

import re
import subprocess
import sys

import pytest


def test_the_system_gets_a_file_that_the_loader_follows(machine, library):
    machine.vendors.rmdir()
    assert machine.run("install").returncode == 0
    file = machine.vendors / "weftcl.icd"
    assert file.read_text() == f"{library}\n"
    assert (file.stat().st_mode & 0o777, machine.vendors.stat().st_mode & 0o777) == (0o644, 0o755)
    listing = subprocess.run(["clinfo", "--list"], env={"OPENCL_VENDOR_PATH": machine.vendors}, capture_output=True)
    assert listing.stdout.startswith(b"Platform #0: WeftCL")


def test_other_drivers_are_left_alone(machine):
    other = machine.vendor_file("other", "libother.so\n")
    machine.run("install")
    assert machine.run("uninstall").stdout.startswith("removed")
    assert (list(machine.vendors.iterdir()), other.read_text()) == ([other], "libother.so\n")
    again = machine.run("uninstall")
    assert (again.returncode, again.stdout.startswith("there is no")) == (0, True)


def test_another_build_is_replaced_and_named(machine):
    machine.vendor_file("weftcl", "/old/libweftcl.so\n")
    assert "in place of /old/libweftcl.so" in machine.run("install").stdout
    assert "already names" in machine.run("install").stdout


@pytest.mark.parametrize("active", ["venv", "conda", "conda with pip's PyOpenCL"])
def test_the_active_environment_comes_before_the_system(machine, active):
    folders = [machine.conda()] if "conda" in active else []
    if active != "conda":
        folders.append(machine.pyopencl(sys.executable, active.split()[0]))
    if active == "venv":
        machine.environment["VIRTUAL_ENV"] = str(machine.root / "venv")
    machine.run("install")
    assert sorted(file.parent for file in machine.root.rglob("weftcl.icd")) == sorted(folders)
    machine.run("uninstall")
    assert list(machine.root.rglob("weftcl.icd")) == []


@pytest.mark.parametrize(("option", "reason"), [("--conda", "no conda"), ("--python", "pip install pyopencl")])
def test_an_absent_environment_changes_nothing(machine, option, reason):
    result = machine.run("install", "--system", option)
    assert (result.returncode, reason in result.stderr, list(machine.vendors.iterdir())) == (1, True, [])


def test_manual_and_completions_have_every_public_command(library, tmp_path):
    def weftcl(*arguments):
        return subprocess.run([library.with_name("weftcl"), *arguments], capture_output=True, text=True).stdout

    commands = set(re.findall(r"^  (\w+) ", weftcl("--help"), re.MULTILINE)) - {"help"}
    assert {"doctor", "run"} < commands
    weftcl("manual", tmp_path)
    assert {page.stem for page in tmp_path.iterdir()} == {"weftcl", *(f"weftcl-{name}" for name in commands)}
    script = weftcl("completions", "bash") + 'COMP_WORDS=(weftcl ""); COMP_CWORD=1; _weftcl weftcl "" weftcl\n'
    offered = subprocess.run(["bash", "-c", script + 'echo "${COMPREPLY[@]}"'], capture_output=True, text=True).stdout
    assert {word for word in offered.split() if not word.startswith("-")} == commands | {"help"}
