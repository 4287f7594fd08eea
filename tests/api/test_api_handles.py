"""Every entry point in the system's header, given a first argument that is no object of its kind."""

import ctypes
import re
from pathlib import Path

import pyopencl as cl
import pytest

from raw_api import status, words

CODES = {
    "cl_device_id": status.INVALID_DEVICE,
    "cl_context": status.INVALID_CONTEXT,
    "cl_command_queue": status.INVALID_COMMAND_QUEUE,
    "cl_mem": status.INVALID_MEM_OBJECT,
    "cl_sampler": status.INVALID_SAMPLER,
    "cl_program": status.INVALID_PROGRAM,
    "cl_kernel": status.INVALID_KERNEL,
    "cl_event": status.INVALID_EVENT,
}


def entry_points(kind):
    """The name, the number of parameters and the way of giving a code of each one that starts from such an object."""
    header = re.sub(r"/\*.*?\*/", "", Path("/usr/include/CL/cl.h").read_text(), flags=re.DOTALL)
    for result, name, parameters in re.findall(rf"(\S+) CL_API_CALL\s+(\w+)\(\s*({kind}\s[^;]*);", header):
        count = re.sub(r"\([^()]*\)", "", parameters).count(",") + 1
        if result == "cl_int" or "errcode_ret" in parameters:
            yield name, count, result == "cl_int"


def released(api, context, kind):
    def program():
        source = ctypes.create_string_buffer(b"kernel void k(void) {}")
        return api.create("clCreateProgramWithSource", context, 1, words(source), None)

    def kernel():
        built = program()
        assert api.clBuildProgram(built, 0, None, None, None, None) == 0
        return api.create("clCreateKernel", built, b"k")

    def sub_device():
        part, by_counts = words(0), words(cl.device_partition_property.BY_COUNTS, 1, 0, 0)
        if api.clCreateSubDevices(device, by_counts, 1, part, None):
            pytest.skip("one compute unit cannot be divided")
        return int(part[0])

    (device,) = context.devices
    noun, create = {
        "cl_device_id": ("Device", sub_device),
        "cl_context": ("Context", lambda: api.create("clCreateContext", None, 1, words(device), None, None)),
        "cl_command_queue": ("CommandQueue", lambda: api.create("clCreateCommandQueue", context, device, 0)),
        "cl_mem": ("MemObject", lambda: api.create("clCreateBuffer", context, 0, 16, None)),
        "cl_sampler": ("Sampler", lambda: api.create("clCreateSamplerWithProperties", context, None)),
        "cl_program": ("Program", program),
        "cl_kernel": ("Kernel", kernel),
        "cl_event": ("Event", lambda: api.create("clCreateUserEvent", context)),
    }[kind]
    handle = create()
    assert getattr(api, f"clRelease{noun}")(handle) == 0
    return handle


@pytest.mark.parametrize("kind", CODES)
def test_null_released_and_wrong_handles(api, context, queue, kind):
    bad = {"null": None, "released": released(api, context, kind), "wrong": queue if kind == "cl_context" else context}
    codes = {}
    for name, count, returns_code in entry_points(kind):
        for what, handle in bad.items():
            arguments = [handle] + [None] * (count - 1)
            code = getattr(api, name)(*arguments) if returns_code else api.attempt(name, *arguments[:-1])[1]
            codes[name, what] = code
    assert len(codes) >= 3 * len(bad)
    assert {call: code for call, code in codes.items() if code != CODES[kind]} == {}
