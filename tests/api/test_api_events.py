"""Events, queues and semaphores."""

import ctypes
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyopencl as cl

from raw_api import download, refused, status, upload, words

NATIVE = ctypes.CFUNCTYPE(None, ctypes.c_void_p)
CALLBACK = ctypes.CFUNCTYPE(None, ctypes.c_size_t, ctypes.c_int, ctypes.c_size_t)
PATIENCE = 20
state = cl.command_execution_status


def enqueue_native(api, queue, function):
    assert api.clEnqueueNativeKernel(queue, function, None, 0, 0, None, None, 0, None, None) == 0


def test_an_in_order_queue_waits_behind_a_user_event(context, queue):
    gate, buffer = cl.UserEvent(context), upload(context, np.zeros(4, np.int32))
    cl.enqueue_fill_buffer(queue, buffer, np.int32(1), 0, 16, wait_for=[gate])
    last = cl.enqueue_fill_buffer(queue, buffer, np.int32(2), 0, 8)
    assert last.command_execution_status == state.QUEUED
    gate.set_status(state.COMPLETE)
    assert download(queue, buffer).tolist() == [2, 2, 1, 1]
    with refused(status.INVALID_OPERATION):
        gate.set_status(state.COMPLETE)


def test_an_out_of_order_queue_waits_only_at_barriers(context, unordered):
    gate = cl.UserEvent(context)
    held = cl.enqueue_marker(unordered, wait_for=[gate])
    assert download(unordered, upload(context, np.ones(1, np.int32))) == [1]
    cl.enqueue_barrier(unordered)
    after = cl.enqueue_fill_buffer(unordered, cl.Buffer(context, 0, 4), np.int32(0), 0, 4)
    assert after.command_execution_status == state.QUEUED
    gate.set_status(state.COMPLETE)
    after.wait()
    assert held.command_execution_status == state.COMPLETE


def test_independent_commands_overlap_without_a_flush(api, unordered):
    meeting = threading.Barrier(4, timeout=PATIENCE)
    meet = NATIVE(lambda _: meeting.wait())
    for _ in range(3):
        enqueue_native(api, unordered, meet)
    meeting.wait()
    unordered.finish()


def test_failure_reaches_a_long_chain_and_then_clears(context, queue):
    gate, buffer = cl.UserEvent(context), upload(context, np.zeros(1, np.int32))
    cl.enqueue_marker(queue, wait_for=[gate])
    chain = [cl.enqueue_fill_buffer(queue, buffer, np.int32(1), 0, 4) for _ in range(20_000)]
    gate.set_status(-7)
    with refused(status.EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST):
        chain[-1].wait()
    assert download(queue, buffer) == [0]


def test_an_abandoned_user_event_fails_its_dependants(context, queue):
    marker = cl.enqueue_marker(queue, wait_for=[cl.UserEvent(context)])
    queue.finish()
    assert marker.command_execution_status < 0


def test_callbacks_get_the_status_that_they_asked_for(api, context, queue):
    seen, done, gate = [], threading.Semaphore(0), cl.UserEvent(context)

    @CALLBACK
    def callback(_event, reached, _data):
        seen.append(reached)
        done.release()

    marker, wanted = cl.enqueue_marker(queue, wait_for=[gate]), [state.SUBMITTED, state.RUNNING, state.COMPLETE]
    for reached in wanted:
        assert api.clSetEventCallback(marker, reached, callback, None) == 0
    assert seen == []
    gate.set_status(state.COMPLETE)
    assert all(done.acquire(timeout=PATIENCE) for _ in wanted)
    assert api.clSetEventCallback(marker, state.RUNNING, callback, None) == 0
    assert seen == [*wanted, state.RUNNING]


def test_profiling_times_are_in_order_on_the_host_timer(device, context, queue):
    timed = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)
    for size in (64, 4 << 20):
        before = device.host_timer()
        event = cl.enqueue_fill_buffer(timed, cl.Buffer(context, 0, size), np.int32(0), 0, size)
        event.wait()
        times = [before, *[getattr(event.profile, name) for name in ("queued", "submit", "start", "end")]]
        times.append(device.host_timer())
        assert times == sorted(times)
    with refused(status.PROFILING_INFO_NOT_AVAILABLE):
        _ = cl.enqueue_marker(queue).profile.end


def test_many_threads_share_a_queue(context, queue, build):
    kernel = build("kernel void k(global int *p) { p[get_global_id(0)] += 1; }")
    buffer = upload(context, np.zeros(200_000, np.int32))
    kernel.set_args(buffer)

    def work(_):
        for step in range(100):
            event = cl.enqueue_nd_range_kernel(queue, kernel, (200_000 if step % 10 == 0 else 64,), None)
            if step % 7 == 0:
                event.wait()

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(work, range(6)))
    assert np.array_equal(download(queue, buffer), np.repeat([600, 60], [64, 200_000 - 64]))


def test_a_semaphore_orders_two_queues(api, context, queue, unordered):
    binary, payload = words(0x203D, 1, 0), 0x203C
    semaphore, gate = api.create("clCreateSemaphoreWithPropertiesKHR", context, binary), cl.UserEvent(context)
    assert api.clEnqueueWaitSemaphoresKHR(queue, 1, words(semaphore), None, 0, None, None) == 0
    after = cl.enqueue_marker(queue)
    assert api.clEnqueueSignalSemaphoresKHR(unordered, 1, words(semaphore), None, 1, words(gate), None) == 0
    assert after.command_execution_status == state.QUEUED
    gate.set_status(state.COMPLETE)
    after.wait()
    assert api.query("clGetSemaphoreInfoKHR", np.uint64, semaphore, payload) == [0]
    assert api.clReleaseSemaphoreKHR(semaphore) == 0


def test_the_callbacks_of_an_abandoned_user_event_are_called(api, context):
    seen, event = [], api.create("clCreateUserEvent", context)
    callback = CALLBACK(lambda _event, reached, _data: seen.append(reached))
    assert api.clSetEventCallback(event, state.COMPLETE, callback, None) == 0
    assert api.clReleaseEvent(event) == 0
    assert seen == [status.EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST]


def test_a_native_kernel_gets_the_address_of_each_buffer_or_null(api, context, queue):
    seen, buffer = [], upload(context, np.int32([6]))

    @NATIVE
    def function(block):
        first, second = (ctypes.POINTER(ctypes.c_int) * 2).from_address(block)
        seen.extend([first[0], bool(second)])

    block = words(buffer, 1)
    places = words(block, block[1:])
    assert api.clEnqueueNativeKernel(queue, function, block, 16, 2, words(buffer, None), places, 0, None, None) == 0
    queue.finish()
    assert seen == [6, False]
