"""The breadth of the API: every query and option is taken, and what the device lacks is refused quietly."""

import ctypes

import numpy as np
import pyopencl as cl
import pytest

from raw_api import INVALID_PROPERTY, download, refused, status, words

pytestmark = pytest.mark.filterwarnings("ignore:Pre-build attribute access")

LINK_OPTIONS = """-cl-denorms-are-zero -cl-no-signed-zeros -cl-unsafe-math-optimizations -cl-finite-math-only
    -cl-fast-relaxed-math -cl-no-subgroup-ifp"""
COMPILE_OPTIONS = f"""{LINK_OPTIONS} -cl-single-precision-constant -cl-fp32-correctly-rounded-divide-sqrt
    -cl-opt-disable -cl-strict-aliasing -cl-uniform-work-group-size -cl-mad-enable -w -Werror -cl-kernel-arg-info -g
    -cl-std=CL1.1 -cl-std=CL1.2 -cl-std=CL2.0 -cl-std=CL3.0 -cl-std=CL3.1"""
HALVE = "kernel void k(global float *p) { *p = (get_global_size(0) + 2) / 2.0; }"

# The first and last `param_name` of each core query, and those between that the object below does not answer.
QUERIES = {
    "clGetPlatformInfo": (0x0900, 0x0907, []),
    "clGetContextInfo": (0x1080, 0x1083, []),
    "clGetCommandQueueInfo": (0x1090, 0x1098, [0x1094, 0x1096, 0x1097]),
    "clGetMemObjectInfo": (0x1100, 0x110A, []),
    "clGetImageInfo": (0x1110, 0x111A, []),
    "clGetPipeInfo": (0x1120, 0x1122, []),
    "clGetSamplerInfo": (0x1150, 0x1158, []),
    "clGetProgramInfo": (0x1160, 0x116B, []),
    "clGetProgramBuildInfo": (0x1181, 0x1185, []),
    "clGetKernelInfo": (0x1190, 0x1195, []),
    "clGetKernelArgInfo": (0x1196, 0x119A, []),
    "clGetKernelWorkGroupInfo": (0x11B0, 0x11B4, []),
    "clGetEventInfo": (0x11D0, 0x11D4, []),
    "clGetEventProfilingInfo": (0x1280, 0x1284, []),
}


def test_every_core_query_is_answered(api, device, context, build):
    queue, kernel = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE), build(HALVE)
    image = cl.create_image(context, 0, cl.ImageFormat(cl.channel_order.R, cl.channel_type.FLOAT), (1, 1))
    event, program = cl.enqueue_marker(queue), kernel.program
    event.wait()
    subjects = [
        *([it] for it in (device.platform, context, queue, image, image, cl.Pipe(context, 0, 4, 1, ()))),
        *([cl.Sampler(context, [])], [program], [program, device], [kernel], [kernel, 0], [kernel, device]),
        *([event], [event]),
    ]
    for (call, (first, last, gaps)), subject in zip(QUERIES.items(), subjects, strict=True):
        answers = {name: getattr(api, call)(*subject, name, 0, None, words(0)) for name in range(first, last + 2)}
        assert [name for name, code in answers.items() if code] == [*gaps, last + 1], call


def test_every_option_is_taken_where_it_belongs(context, queue):
    buffer = cl.Buffer(context, 0, 4)
    for option in COMPILE_OPTIONS.split():
        unit = cl.Program(context, HALVE).compile(option)
        if option not in LINK_OPTIONS.split():
            with refused(status.INVALID_LINKER_OPTIONS):
                cl.link_program(context, [unit], option)
            option = ""
        cl.Kernel(cl.link_program(context, [unit], option), "k")(queue, (1,), None, buffer)
        assert download(queue, buffer, np.float32) == [1.5]


def test_graphics_sharing_and_spir_are_refused(api, device, context, queue):
    gl_context, array_buffer = 0x2008, 0x8892
    attempt = api.attempt("clCreateContext", words(gl_context, 1, 0), 1, words(device), None, None)
    assert attempt == (0, INVALID_PROPERTY)
    assert api.attempt("clCreateFromGLBuffer", context, 0, 1) == (0, status.INVALID_CONTEXT)
    assert api.attempt("clCreateFromGLTexture", context, 0, array_buffer, 0, 1) == (0, status.INVALID_CONTEXT)
    assert api.clEnqueueAcquireGLObjects(queue, 0, None, 0, None, None) == status.INVALID_OPERATION
    with refused(status.INVALID_BUILD_OPTIONS):
        cl.Program(context, HALVE).build("-x spir -spir-std=1.2")


def test_the_dispatch_table_has_the_call_that_loaders_do_not_export_yet(api, device):
    table, place = ctypes.POINTER(ctypes.c_size_t).from_address(device.platform.int_ptr), 149
    assert table[place] == api.address("clGetKernelSuggestedLocalWorkSizeKHR")
