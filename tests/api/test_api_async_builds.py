"""Builds, compilations and links that have a callback."""

import ctypes
import os
import queue as channels
import signal
import threading

import numpy as np
import pyopencl as cl
import pytest

from raw_api import download, status, words

NOTIFY = ctypes.CFUNCTYPE(None, ctypes.c_size_t, ctypes.c_size_t)
PATIENCE = 20
SUCCESS, ERROR, IN_PROGRESS = 0, -2, -3
STORE = b"kernel void k(global int *p) { *p = VALUE; }"


def source(api, context, text=STORE):
    return api.create("clCreateProgramWithSource", context, 1, words(text), None)


def build_status(api, device, program):
    return api.query("clGetProgramBuildInfo", np.int32, program, device, cl.program_build_info.STATUS)[0]


def result(api, queue, program):
    buffer = cl.Buffer(queue.context, 0, 4)
    cl.Kernel.from_int_ptr(api.create("clCreateKernel", program, b"k"), False)(queue, (1,), None, buffer)
    return download(queue, buffer)[0]


@pytest.fixture
def ends(api, device):
    """A callback, and a function that gives the program and the status which its next call saw."""
    seen = channels.SimpleQueue()
    callback = NOTIFY(lambda program, _: seen.put((program, build_status(api, device, program))))
    return callback, lambda: seen.get(timeout=PATIENCE)


def test_the_callback_sees_the_outcome_of_each_step(api, context, queue, ends):
    (callback, next_end), program = ends, source(api, context)
    assert api.clBuildProgram(program, 0, None, None, callback, None) == 0
    assert next_end() == (program, ERROR)
    assert api.clBuildProgram(program, 0, None, b"-bad", callback, None) == status.INVALID_BUILD_OPTIONS
    assert api.clCompileProgram(program, 0, None, b"-DVALUE=7", 0, None, None, callback, None) == 0
    assert next_end() == (program, SUCCESS)
    for inputs, outcome in ([program] * 2, ERROR), ([program], SUCCESS):
        linked = api.create("clLinkProgram", context, 0, None, None, len(inputs), words(*inputs), callback, None)
        assert next_end() == (linked, outcome)
    assert result(api, queue, linked) == 7


def test_a_program_may_be_released_before_its_callback(api, context, ends):
    (callback, next_end), program = ends, source(api, context)
    assert api.clBuildProgram(program, 0, None, b"-DVALUE=1", callback, None) == 0
    assert api.clReleaseProgram(program) == 0
    assert next_end() == (program, SUCCESS)


def test_the_call_returns_first_and_what_needs_the_result_waits(api, device, context, queue, ends):
    (callback, next_end), program, gate = ends, source(api, context), threading.Event()
    hold = NOTIFY(lambda *_: gate.wait(PATIENCE) and callback(program, 0))
    # These occupy every thread that builds.
    others = max(os.cpu_count(), 2)
    for _ in range(others):
        assert api.clBuildProgram(source(api, context), 0, None, b"-DVALUE=0", hold, None) == 0
    try:
        assert api.clBuildProgram(program, 0, None, b"-DVALUE=5", callback, None) == 0
        assert build_status(api, device, program) == IN_PROGRESS
        assert api.clBuildProgram(program, 0, None, None, None, None) == status.INVALID_OPERATION
        assert result(api, queue, program) == 5
    finally:
        gate.set()
        assert [next_end() for _ in range(others + 1)] == [(program, SUCCESS)] * (others + 1)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_builds_that_are_under_way_at_a_fork_end_in_the_child(api, device, context, queue, ends):
    callback, next_end = ends
    long = b"".join(b"int f%d(int x) { return x * x + 1; }" % number for number in range(3000)) + STORE
    # The first have a thread by the time of the fork, and the last still wait for one.
    programs = [source(api, context, long) for _ in range(os.cpu_count() + 4)]
    for program in programs:
        assert api.clBuildProgram(program, 0, None, b"-DVALUE=3", callback, None) == 0
    child = os.fork()
    if child == 0:
        try:
            signal.alarm(PATIENCE)
            built = all(build_status(api, device, program) == SUCCESS for program in programs)
            os._exit(0 if built and result(api, queue, programs[0]) == 3 else 1)
        finally:
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0
    assert [next_end()[1] for _ in programs] == [SUCCESS] * len(programs)
