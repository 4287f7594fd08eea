"""Events and lifetimes."""

import time

import numpy as np
import pyopencl as cl

from harness import BUSY_KERNEL, ITEMS, LIBC, Client, fork, join, sample, summary


def expect_failed(event, what):
    try:
        event.wait()
    except cl.Error as error:
        wanted = cl.status_code.EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
        assert error.code == wanted, summary(error)
    else:
        raise AssertionError(f"waiting for {what} succeeded")
    assert event.command_execution_status < 0, f"{what} has no error status"


def test_user_event_failure():
    """Failing a user event fails its waiter and, beyond the spec, the rest of the chain."""
    s = Client()
    kernel, buffer, gate = s.build(BUSY_KERNEL), s.buffer(sample()), cl.UserEvent(s.context)
    first = kernel(s.queue, (ITEMS,), None, buffer, np.uint32(1), wait_for=[gate])
    second = kernel(s.queue, (ITEMS,), None, buffer, np.uint32(1), wait_for=[first])
    s.queue.flush()
    gate.set_status(-1234)
    expect_failed(first, "the direct waiter")
    expect_failed(second, "the indirect waiter")


def test_wait_on_failed_event():
    """Beyond the spec: a command that waits for an already failed event is refused or fails."""
    s = Client()
    kernel, buffer, gate = s.build(BUSY_KERNEL), s.buffer(sample()), cl.UserEvent(s.context)
    gate.set_status(-1234)
    try:
        late = kernel(s.queue, (ITEMS,), None, buffer, np.uint32(1), wait_for=[gate])
    except cl.Error as error:
        wanted = cl.status_code.EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
        assert error.code == wanted, summary(error)
    else:
        expect_failed(late, "the late waiter")


def test_exit_with_work_in_flight():
    """Beyond the spec: exit() during a kernel's first launch neither crashes nor hangs."""
    def leave(delay_s):
        s = Client()
        kernel = s.build(f"{BUSY_KERNEL} constant float unique = {delay_s}f;")
        buffer = s.buffer(np.ones(4096, np.uint32))
        kernel(s.queue, (4096,), None, buffer, np.uint32(50_000))
        s.queue.flush()
        time.sleep(delay_s)
        LIBC.exit(0)

    join(*[fork(leave, delay_s, limit_s=15) for delay_s in (0.0, 0.005, 0.02, 0.05, 0.2)])
