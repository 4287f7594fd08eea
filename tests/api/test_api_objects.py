"""The platform, devices, contexts, handles and error messages."""

import ctypes
import os
import subprocess
import sys

import numpy as np
import pyopencl as cl
import pytest

from raw_api import INVALID_PROPERTY, download, flags, refused, status, upload, words

DESTRUCTOR = ctypes.CFUNCTYPE(None, ctypes.c_size_t, ctypes.c_size_t)
NOTIFY = ctypes.CFUNCTYPE(None, ctypes.c_char_p, *[ctypes.c_size_t] * 3)


def test_every_core_device_query_is_answered(api, device):
    for name in range(0x1000, 0x1073):
        assert api.clGetDeviceInfo(device, name, 0, None, words(0)) == 0, hex(name)
    assert api.clGetDeviceInfo(device, 0x4000, 0, None, words(0)) == status.INVALID_VALUE
    assert api.clGetDeviceInfo(device, cl.device_info.NAME, 1, words(0), None) == status.INVALID_VALUE
    assert device.extensions.split(" ") == [extension.name for extension in device.extensions_with_version]


def test_only_the_loaders_entry_points_are_exported(library):
    table = subprocess.run(["nm", "-D", "--defined-only", library], capture_output=True, text=True, check=True)
    names = {line.split()[-1] for line in table.stdout.splitlines()}
    assert names == {"clGetExtensionFunctionAddress", "clGetPlatformInfo", "clIcdGetPlatformIDsKHR"}


def test_bad_handles_get_the_specified_code(api, context, queue):
    released = api.create("clCreateBuffer", context, 0, 16, None)
    assert api.clReleaseMemObject(released) == 0
    assert api.clRetainMemObject(released) == status.INVALID_MEM_OBJECT
    for bad in (None, released, queue, 0x1234, context.int_ptr + 8):
        assert api.clEnqueueReadBuffer(queue, bad, 1, 0, 8, words(0), 0, None, None) == status.INVALID_MEM_OBJECT
        assert api.clEnqueueMarkerWithWaitList(queue, 1, words(bad), None) == status.INVALID_EVENT_WAIT_LIST
    assert api.clFinish(context) == status.INVALID_COMMAND_QUEUE


def test_a_queue_keeps_its_released_context(api, device):
    calls = []
    destructor = DESTRUCTOR(lambda _, number: calls.append(number))
    context = api.create("clCreateContext", None, 1, words(device), None, None)
    for number in (1, 2):
        assert api.clSetContextDestructorCallback(context, destructor, number) == 0
    queue = api.create("clCreateCommandQueueWithProperties", context, device, None)
    assert api.clReleaseContext(context) == 0
    assert api.query("clGetCommandQueueInfo", np.uint64, queue, cl.command_queue_info.CONTEXT) == [context]
    assert api.clReleaseContext(context) == status.INVALID_CONTEXT
    assert calls == []
    assert api.clReleaseCommandQueue(queue) == 0
    assert calls == [2, 1]


def test_a_command_keeps_its_released_buffer(api, context, queue):
    calls, gate = [], cl.UserEvent(context)
    destructor = DESTRUCTOR(lambda buffer, _: calls.append(buffer))
    data, result = words(7, 8), words(0, 0)
    buffer = api.create("clCreateBuffer", context, flags.COPY_HOST_PTR, 16, data)
    assert api.clSetMemObjectDestructorCallback(buffer, destructor, None) == 0
    assert api.clEnqueueReadBuffer(queue, buffer, 0, 0, 16, result, 1, words(gate), None) == 0
    assert api.clReleaseMemObject(buffer) == 0
    assert calls == []
    gate.set_status(0)
    queue.finish()
    assert (calls, result.tolist()) == ([buffer], [7, 8])


def test_an_error_is_a_sentence_to_the_contexts_callback(api, device):
    lines = []
    callback = NOTIFY(lambda line, *_: lines.append(line))
    context = cl.Context.from_int_ptr(api.create("clCreateContext", None, 1, words(device), callback, None), False)
    program = cl.Program(context, "kernel void saxpy(global float *x, global float *y, float a) {}").build()
    (kernel,) = program.all_kernels()
    lines.clear()
    assert api.clSetKernelArg(kernel, 2, 8, words(0)) == status.INVALID_ARG_SIZE
    assert lines == [b"clSetKernelArg: argument 2 of `saxpy` is `float a`, which takes 4 bytes, but 8 were given"]


@pytest.mark.parametrize("log", ["", "errors"])
def test_errors_reach_stderr_only_when_asked_for(log):
    script = "import pyopencl as cl\ntry: cl.Buffer(cl.create_some_context(False), 3, 8)\nexcept cl.Error: pass"
    run = subprocess.run([sys.executable, "-c", script], env=os.environ | {"WEFTCL_LOG": log}, capture_output=True)
    assert run.returncode == 0
    assert (b"weftcl: clCreateBuffer: flags may have only one of" in run.stderr) if log else run.stderr == b""


def test_objects_of_another_context_are_refused(device, queue):
    other = cl.Context([device])
    with refused(status.INVALID_CONTEXT):
        download(queue, cl.Buffer(other, 0, 16))
    with refused(status.INVALID_CONTEXT):
        cl.enqueue_marker(queue, wait_for=[cl.UserEvent(other)])


def test_sub_devices_share_a_context(device):
    units, by = device.max_compute_units, cl.device_partition_property
    if units < 2:
        pytest.skip("one compute unit cannot be divided")
    assert len(device.create_sub_devices([by.EQUALLY, 1])) == units
    with refused(status.INVALID_DEVICE_PARTITION_COUNT):
        device.create_sub_devices([by.BY_COUNTS, units, 1, 0])
    parts = device.create_sub_devices([by.BY_COUNTS, 1, units - 1, 0])
    assert [(part.max_compute_units, part.parent_device) for part in parts] == [(1, device), (units - 1, device)]
    context = cl.Context(parts)
    (kernel,) = cl.Program(context, "kernel void k(global int *p) { p[get_global_id(0)]++; }").build().all_kernels()
    buffer, queues = upload(context, np.zeros(5000, np.int32)), [cl.CommandQueue(context, part) for part in parts]
    kernel(queues[1], (5000,), None, buffer, wait_for=[kernel(queues[0], (5000,), None, buffer)])
    assert (download(queues[1], buffer) == 2).all()


def test_a_device_is_divided_in_one_way_at_a_time(api, device, parts):
    equally = cl.device_partition_property.EQUALLY
    assert api.clCreateSubDevices(device, words(equally, 1, equally, 1, 0), 0, None, words(0)) == status.INVALID_VALUE


def test_the_callback_hears_why_its_context_was_not_made(api, device):
    lines = []
    callback = NOTIFY(lambda line, *_: lines.append(line))
    attempt = api.attempt("clCreateContext", words(0x7777, 1, 0), 1, words(device), callback, None)
    assert attempt == (0, INVALID_PROPERTY)
    assert lines == [b"clCreateContext: the property 0x7777 is not supported here"]


def test_fma_is_reported_only_where_it_is_an_instruction():
    script = "import pyopencl as cl; print(cl.get_platforms()[0].get_devices(cl.device_type.CPU)[0].single_fp_config)"
    env = os.environ | {"WEFTCL_MAX_ISA": "sse4.2"}
    config = int(subprocess.run([sys.executable, "-c", script], env=env, capture_output=True, check=True).stdout)
    assert config & (cl.device_fp_config.FMA | cl.device_fp_config.DENORM) == cl.device_fp_config.DENORM


def test_a_sub_device_runs_on_its_own_cores():
    script = """if True:
        import os, pyopencl as cl
        device = cl.get_platforms()[0].get_devices(cl.device_type.CPU)[0]
        if device.max_compute_units > 1:
            context = cl.Context(device.create_sub_devices([cl.device_partition_property.BY_COUNTS, 1, 1, 0]))
            (kernel,) = cl.Program(context, "kernel void k() {}").build().all_kernels()
            for part in context.devices:
                kernel(cl.CommandQueue(context, part), (1,), None).wait()
            masks = {frozenset(os.sched_getaffinity(int(task))) for task in os.listdir("/proc/self/task")}
            assert sum(len(mask) == 1 for mask in masks) == 2, masks"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_each_affinity_domain_divides_all_units(api, device, parts):
    by, bits = cl.device_partition_property.BY_AFFINITY_DOMAIN, [1 << bit for bit in range(6)]
    for domain in bits:
        if domain & device.partition_affinity_domain[0]:
            divided = device.create_sub_devices([by, domain])
            assert len(divided) > 1 and sum(part.max_compute_units for part in divided) == device.max_compute_units
        else:
            assert api.clCreateSubDevices(device, words(by, domain, 0), 0, None, words(0)) == status.INVALID_VALUE
