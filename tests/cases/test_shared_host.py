"""Sharing a process and a machine with the host program."""

import ctypes
import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyopencl as cl

from harness import (
    ITEMS,
    LIBC,
    LIBM,
    Client,
    check_add,
    each,
    expect,
    fork,
    join,
    round_upward,
    sample,
)


def test_use_after_fork():
    """Beyond the spec: a child forked after the parent ran a kernel can run its own."""
    s = Client()
    check_add(s, 1)
    child = fork(lambda: check_add(Client(), 2), limit_s=8)
    check_add(s, 3)
    join(child)


def test_sixteen_threads():
    """Sixteen threads can build and enqueue at once on one context and queue."""
    s, start = Client(), threading.Barrier(16)

    def work(number):
        start.wait()
        amount = number % 8 + 1  # each source is built by two threads
        kernel = s.build(f"kernel void k(global uint *d) {{ d[get_global_id(0)] += {amount}; }}")
        buffer = s.buffer(sample())
        for _ in range(100):
            kernel(s.queue, (ITEMS,), None, buffer)
        expect(s.read(buffer), sample() + 100 * amount, f"thread {number}")

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(work, range(16)))


def test_processes_share_cold_cache():
    """Eight processes that build the same programs at once all get working kernels."""
    def work():
        s = Client()
        for amount in (1, 2):
            check_add(s, amount)

    join(*[fork(work) for _ in range(8)])
    work()  # what they left in the cache must be sound too


def test_host_float_mode_is_kept():
    """Beyond the spec: a fast-math kernel leaves the host's rounding and denormals alone."""
    round_upward()
    before, s = LIBM.fegetround(), Client()
    kernel = s.build("kernel void k(global float *d) { d[get_global_id(0)] *= 2.0f; }",
                     "-cl-denorms-are-zero -cl-fast-relaxed-math")
    for count in (1, 1 << 16):
        expect(s.run(kernel, np.ones(count, np.float32)), np.full(count, 2))
    assert LIBM.fegetround() == before, "the rounding mode changed"
    assert (np.float32(1) + np.float32(1e-10)) > 1, "host arithmetic no longer rounds upward"
    tiny = np.array([4], np.uint32).view(np.float32)
    expect((tiny * np.float32(0.5)).view(np.uint32), [2], "bits of a halved host denormal")


def test_signal_handlers_are_kept():
    """Beyond the spec: building and running a kernel replaces none of the host's handlers."""
    def handlers():
        found = {}
        for number in signal.Signals:
            action = (ctypes.c_void_p * 32)()  # the handler is the first field
            LIBC.sigaction(int(number), None, action)
            found[number.name] = action[0]
        return found

    before = handlers()
    check_add(Client(), 1)
    changed = [name for name, handler in handlers().items() if handler != before[name]]
    assert not changed, f"replaced {' '.join(changed)}"


def test_cpu_affinity_is_respected():
    """Beyond the spec: a process confined to one CPU sees one compute unit on a CPU device."""
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    s = Client()
    check_add(s, 1)
    if s.device.type & cl.device_type.CPU:
        assert s.device.max_compute_units == 1, f"{s.device.max_compute_units} compute units"


def test_idle_uses_no_cpu():
    """Beyond the spec: an idle queue, or a wait for a blocked command, uses under 5% of a CPU."""
    s = Client()
    check_add(s, 1)

    def blocked_wait():
        gate = cl.UserEvent(s.context)
        marker = cl.enqueue_marker(s.queue, wait_for=[gate])
        threading.Timer(1, gate.set_status, [cl.command_execution_status.COMPLETE]).start()
        marker.wait()

    def check(one_second):
        start = time.process_time()
        one_second()
        used = time.process_time() - start
        assert used < 0.05, f"{used:.2f} s of CPU in 1 s"

    each({"idle": lambda: time.sleep(1), "blocked wait": blocked_wait}, check)
