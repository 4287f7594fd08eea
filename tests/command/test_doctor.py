"""`weftcl doctor`, on a machine with each cause of a missing platform or GPU."""

import re
import subprocess
import sys

import pytest

NVIDIA = "0x10de"


def problems(machine, *options):
    """Each problem with its fix. The exit status must agree."""
    result = machine.run("doctor", *options)
    found = re.findall(r"problem: (.*)\n    fix: (?:sudo )?(.*)", result.stdout)
    assert (result.returncode, result.stderr) == (int(bool(found)), ""), result.stdout
    return found


def assert_cured_by(machine, fix):
    """Runs a fix that changes only the machine's folders."""
    if match := re.fullmatch(r"unset (\w+)", fix):
        del machine.environment[match[1]]
    elif match := re.search(r"weftcl'? (install --\w+)$", fix):
        machine.run(*match[1].split())
    else:
        assert str(machine.root) in fix
        subprocess.run(fix.replace("sudo ", ""), shell=True, check=True)
    assert problems(machine) == []


def test_a_sound_machine_has_its_platforms_listed(machine):
    machine.run("install")
    machine.driver(fault='puts("chatter"), fputs("chatter", stderr)', kind="GPU")
    report = machine.run("doctor").stdout
    assert ("    WeftCL: " in report, "    Acme: Acme (GPU)" in report, "chatter" in report) == (True, True, False)
    assert problems(machine) == []


def test_no_loader(machine):
    machine.run("install")
    machine.loader = machine.root / "libOpenCL.so.1"
    [(what, fix)] = problems(machine)
    assert (what.startswith("there is no loader"), fix) == (True, "apt install --reinstall ocl-icd-libopencl1")


def test_no_vendor_file(machine):
    machine.vendors.rmdir()
    [(what, fix)] = problems(machine)
    assert "there is no vendor file" in what
    assert_cured_by(machine, fix)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{root}/gone.so\n", "gone.so, which is missing"),
        ("libgone.so.1", "libgone.so.1, which is missing"),
        ("", "names no library"),
        ("{root}/etc/OpenCL/vendors/bad.icd\n", "which will not load"),
        ("libm.so.6\n", "which is not an OpenCL driver"),
        ("{library}\r\n", "has spaces or marks around the path"),
        ("\ufeff{library}\n", "has spaces or marks around the path"),
    ],
)
def test_a_bad_vendor_file(machine, library, text, cause):
    machine.run("install")
    file = machine.vendor_file("bad", text.format(root=machine.root, library=library))
    [(what, fix)] = problems(machine)
    assert (what.startswith(str(file)), cause in what) == (True, True), what
    assert_cured_by(machine, fix)


def test_a_library_that_lacks_another(machine):
    machine.run("install")
    needed = machine.compile("libneeded.so", "", "-Wl,-soname,libneeded.so")
    machine.driver("acme", "-Wl,--no-as-needed", str(needed))
    needed.unlink()
    [(what, _)] = problems(machine)
    assert "will not load: libneeded.so: cannot open" in what


def test_a_build_that_has_moved(machine):
    machine.vendor_file("weftcl", "/moved/libweftcl.so\n")
    assert machine.run("doctor").stdout.endswith("1 problem found.\n")
    assert_cured_by(machine, problems(machine)[0][1])


@pytest.mark.parametrize(
    ("fault", "cause"), [("raise(SIGSEGV)", "SIGSEGV"), ("_exit(0)", "exit status: 0"), ("pause()", "hangs every")]
)
def test_a_driver_that_takes_its_host_down(machine, fault, cause):
    machine.driver("a_bad_one", fault=fault)
    machine.driver()
    [(what, fix)] = problems(machine, "--timeout", "2")
    assert ("a_bad_one.icd" in what, cause in what) == (True, True), what
    assert_cured_by(machine, fix)


@pytest.mark.parametrize("name", ["OCL_ICD_VENDORS", "OPENCL_VENDOR_PATH"])
def test_a_variable_that_hides_a_driver(machine, library, name):
    file = machine.driver()
    machine.environment[name] = str(machine.vendors)
    assert problems(machine) == []
    (machine.root / "weftcl.icd").write_text(str(library))
    machine.environment[name] = str(machine.root)
    [(what, fix)] = problems(machine)
    assert what == f"{name} hides '{file}'"
    assert_cured_by(machine, fix)


def test_a_variable_that_leads_nowhere(machine):
    machine.environment["OCL_ICD_VENDORS"] = "/nowhere"
    assert {fix for _, fix in problems(machine)} == {"unset OCL_ICD_VENDORS"}


def test_condas_loader_does_not_see_the_systems_drivers(machine):
    machine.driver()
    machine.conda()
    [(_, fix)] = problems(machine)
    assert fix.endswith("install --conda")
    assert_cured_by(machine, re.search(r"system's vendor files\n    fix: (.*)", machine.run("doctor").stdout)[1])


def test_the_wheel_needs_no_loader_in_the_system(machine, library):
    folder = machine.pyopencl(sys.executable)
    machine.loader = machine.root / "libOpenCL.so.1"
    [(_, fix)] = problems(machine)
    assert fix.endswith("install --python")
    (folder.parent / "libweftcl.so").symlink_to(library)
    (folder / "weftcl.icd").write_text("$ORIGIN/../libweftcl.so\n")
    assert problems(machine) == []


def test_a_card_with_no_nvidia_driver(machine):
    machine.run("install")
    machine.card(NVIDIA)
    # It stands before any driver that this machine has.
    (machine.root / "libcuda.so.1").write_text("no library")
    [(what, fix)] = problems(machine)
    assert ("no NVIDIA driver" in what, fix.startswith("apt install nvidia-driver")) == (True, True)


@pytest.mark.parametrize(
    ("version", "status", "visible", "cause"),
    [
        (11080, 0, None, "is for CUDA 11"),
        (13000, 100, "", "CUDA_VISIBLE_DEVICES= hides"),
        (13000, 100, None, "its driver finds none"),
    ],
)
def test_an_nvidia_driver_that_gives_no_card(machine, version, status, visible, cause):
    machine.run("install")
    machine.card(NVIDIA)
    source = f"int cuDriverGetVersion(int *it) {{ return *it = {version}, 0; }} int cuInit() {{ return {status}; }}"
    (machine.root / "libcuda.so").symlink_to(machine.compile("libcuda.so.1", source))
    machine.environment |= {} if visible is None else {"CUDA_VISIBLE_DEVICES": visible}
    [(what, _)] = problems(machine)
    assert cause in what


def test_another_makers_card_is_only_a_note(machine):
    machine.driver()
    machine.card("0x1002")
    assert "apt install mesa-opencl-icd" in machine.run("doctor").stdout
    assert problems(machine) == []
