"""What the cases are written with."""

import ctypes
import ctypes.util
import os
import platform
import signal
from pathlib import Path

import numpy as np
import pyopencl as cl

TIME_LIMIT_S = 20
REASON_FILE = "failure-reason"
GROUP, GROUPS = 32, 6
ITEMS = GROUP * GROUPS
LIBC = ctypes.CDLL(None)
LIBM = ctypes.CDLL(ctypes.util.find_library("m"))


class Client:
    """A context and an in-order queue on the first CPU device, or the first GPU if CL_DEVICE_TYPE=gpu."""

    def __init__(self):
        kind = cl.device_type.GPU if os.environ.get("CL_DEVICE_TYPE") == "gpu" else cl.device_type.CPU
        self.device = cl.get_platforms()[0].get_devices(kind)[0]
        self.context = cl.Context([self.device])
        self.queue = cl.CommandQueue(self.context)

    def build(self, source, options=""):
        """Return the kernel named k. Source, as text or bytes, and options arrive unchanged."""
        create = cl.Program if isinstance(source, str) else program_from_bytes
        return cl.Kernel(create(self.context, source).build([options]), "k")

    def buffer(self, array):
        flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
        return cl.Buffer(self.context, flags, hostbuf=array)

    def read(self, buffer, dtype=np.uint32):
        array = np.empty(buffer.size // np.dtype(dtype).itemsize, dtype)
        cl.enqueue_copy(self.queue, array, buffer)
        return array

    def run(self, kernel, data, *args, size=None, local=None, offset=None):
        """Run with a copy of data as first argument and return what it became."""
        buffer = self.buffer(data)
        kernel(self.queue, size or (data.size,), local, buffer, *args, global_offset=offset)
        return self.read(buffer, data.dtype).reshape(data.shape)


def program_from_bytes(context, source):
    """PyOpenCL takes text only, so call the loader that it is linked with."""
    create = ctypes.CDLL(cl._cl.__file__).clCreateProgramWithSource
    create.restype = ctypes.c_void_p
    handle = create(ctypes.c_void_p(context.int_ptr), 1, (ctypes.c_char_p * 1)(source), None, None)
    return cl.Program.from_int_ptr(handle, retain=False)


def expect(got, want, what="result"):
    got, want = np.ravel(got), np.ravel(want)
    assert got.size == want.size, f"{what}: {got.size} values, expected {want.size}"
    wrong = np.flatnonzero(got != want)
    assert wrong.size == 0, (
        f"{what}: {wrong.size} of {got.size} values wrong, "
        f"[{wrong[0]}] is {got[wrong[0]]}, expected {want[wrong[0]]}")


def each(variants, check):
    """Call check(value) for every {label: value} and report all that fail."""
    failures = []
    for label, value in variants.items():
        try:
            check(value)
        except (AssertionError, cl.Error) as error:
            failures.append(f"{label} ({summary(error)})")
    assert not failures, "; ".join(failures)


def summary(error):
    if isinstance(error, cl.Error):
        return f"{error.routine} gave {cl.status_code.to_string(error.code, '%d')}"
    if isinstance(error, AssertionError):
        return " ".join(str(error).split())
    return f"{type(error).__name__}: {' '.join(str(error).split())}"


def describe_exit(code):
    return f"killed by {signal.Signals(-code).name}" if code < 0 else f"exit status {code}"


def sample():
    """Fixed pseudo-random input, one row per work-group."""
    return np.random.default_rng(1).integers(0, 1000, (GROUPS, GROUP), dtype=np.uint32)


def rotated(values, by):
    """What each work-item reads from the one `by` places on in its group."""
    return np.roll(values, -by, axis=-1)


def group_kernel(body, helpers=""):
    """Wrap statements that turn x into the result; SWAP(n) is rotated(x, n)."""
    return f"""
        #define SYNC barrier(CLK_LOCAL_MEM_FENCE)
        #define SWAP(n) do {{ tile[l] = x; SYNC; x = tile[(l + (n)) % {GROUP}]; SYNC; }} while (0)
        {helpers}
        kernel void k(global uint *data, uint n) {{
            local uint tile[{GROUP}];
            uint l = get_local_id(0), g = get_group_id(0), x = data[get_global_id(0)];
            {body}
            data[get_global_id(0)] = x;
        }}"""


def run_groups(body, n, helpers=""):
    s = Client()
    return s.run(s.build(group_kernel(body, helpers)), sample(), np.uint32(n), local=(GROUP,))


def check_add(client, amount):
    """Build and check a trivial kernel whose source depends on amount."""
    kernel = client.build(f"kernel void k(global uint *d) {{ d[get_global_id(0)] += {amount}; }}")
    expect(client.run(kernel, sample()), sample() + np.uint32(amount))


def check_stores(client, source, want, options=""):
    """Build source and check the values its single work-item stores."""
    kernel = client.build(source, options)
    expect(client.run(kernel, np.zeros(len(want), np.uint32), size=(1,)), want)


BUSY_KERNEL = """
    kernel void k(global uint *d, uint n) {
        uint x = d[get_global_id(0)];
        for (uint i = 0; i < n; i++) x = (x ^ (x >> 7)) * 5 + 1;
        d[get_global_id(0)] = x;
    }"""


def fork(function, *args, limit_s=TIME_LIMIT_S):
    """Run function in a forked child that an alarm ends after limit_s."""
    pid = os.fork()
    if pid:
        return pid
    try:
        signal.alarm(limit_s)
        function(*args)
        os._exit(0)
    except BaseException as error:
        Path(f"{REASON_FILE}-{os.getpid()}").write_text(summary(error))
    finally:
        os._exit(1)


def join(*pids):
    """Wait for forked children and fail with their reasons if any did not succeed."""
    reasons = []
    for pid in pids:
        code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        note = Path(f"{REASON_FILE}-{pid}")
        if note.exists():
            reasons.append(note.read_text())
        elif code:
            reasons.append("hung" if code == -signal.SIGALRM else describe_exit(code))
    who = "child" if len(pids) == 1 else f"{len(reasons)} of {len(pids)} children"
    assert not reasons, f"{who}: {', '.join(sorted(set(reasons)))}"


def expect_build_error(source):
    client = Client()
    try:
        client.build(source)
    except cl.Error as error:
        assert error.code == cl.status_code.BUILD_PROGRAM_FAILURE, summary(error)
    else:
        raise AssertionError("the build succeeded")
    check_add(client, 1)


def round_upward():
    mode = {"x86_64": 0x800, "aarch64": 0x400000}[platform.machine()]
    assert LIBM.fesetround(mode) == 0, "could not set the host's rounding mode"


def check_private_array(between, explicit_group):
    s, words = Client(), (1 << 20) // 4
    kernel = s.build(f"""
        kernel void k(global uint *d, uint n) {{
            uint big[{words}], x = d[get_global_id(0)];
            for (uint i = 0; i < n; i++) big[i] = i * 7 + x;
            {between};
            d[get_global_id(0)] = big[x * 251 % n];
        }}""")
    limit = kernel.get_work_group_info(cl.kernel_work_group_info.WORK_GROUP_SIZE, s.device)
    local = (np.gcd(GROUP, limit),) if explicit_group else None
    got = s.run(kernel, sample(), np.uint32(words), local=local)
    expect(got, sample() * 251 % words * 7 + sample())
