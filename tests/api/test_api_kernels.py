"""Kernel arguments, launches and command buffers."""

import numpy as np
import pyopencl as cl
import pytest

from raw_api import download, refused, status, upload, words

ADD = "kernel void k(global int *p, int amount) { p[get_global_id(0)] += amount; }"


def test_arguments_of_every_kind(context, queue, build):
    kernel = build("""
        typedef struct { char c; long l; } Pair;
        kernel void k(global long *out, global int *none, local int *scratch, char c, short3 v, Pair pair) {
            scratch[get_local_id(0)] = c;
            barrier(CLK_LOCAL_MEM_FENCE);
            out[0] = none == 0; out[1] = scratch[1]; out[2] = v.z; out[3] = pair.c; out[4] = pair.l;
        }""")
    out, pair = cl.Buffer(context, 0, 40), np.int64([7, 1 << 40]).tobytes()
    kernel(queue, (2,), (2,), out, None, cl.LocalMemory(8), np.int8(-3), np.int16([1, 2, -5, 0]), pair)
    assert download(queue, out, np.int64).tolist() == [1, -3, -5, 7, 1 << 40]
    assert kernel.get_arg_info(4, cl.kernel_arg_info.TYPE_NAME) == "short3"
    assert kernel.get_work_group_info(cl.kernel_work_group_info.LOCAL_MEM_SIZE, queue.device) == 8
    kernel.set_arg(2, cl.LocalMemory(queue.device.local_mem_size + 1))
    with refused(status.OUT_OF_RESOURCES):
        cl.enqueue_nd_range_kernel(queue, kernel, (2,), (2,))


def test_a_launch_keeps_the_arguments_that_it_was_given(context, queue, build):
    kernel, buffer, gate = build(ADD), upload(context, np.zeros(1, np.int32)), cl.UserEvent(context)
    kernel(queue, (1,), None, buffer, np.int32(1), wait_for=[gate])
    twin = kernel.clone()
    kernel(queue, (1,), None, buffer, np.int32(10))
    cl.enqueue_nd_range_kernel(queue, twin, (1,), None)
    gate.set_status(0)
    assert download(queue, buffer) == [12]


def test_unset_and_released_arguments_are_refused(context, queue, build):
    kernel, buffer = build(ADD), cl.Buffer(context, 0, 4)
    with refused(status.INVALID_KERNEL_ARGS):
        cl.enqueue_nd_range_kernel(queue, kernel, (1,), None)
    kernel.set_args(buffer, np.int32(1))
    buffer.release()
    with refused(status.INVALID_KERNEL_ARGS):
        cl.enqueue_nd_range_kernel(queue, kernel, (1,), None)


def test_an_index_space_with_an_offset_and_smaller_last_groups(context, queue, build):
    source = """kernel void k(global int *p) {
        p[(get_global_id(2) * 6 + get_global_id(1)) * 8 + get_global_id(0)] = get_local_size(0);
    }"""
    want = np.zeros((4, 6, 8), np.int32)
    buffer = upload(context, want)
    build(source, "-cl-std=CL3.0")(queue, (7, 4, 1), (4, 2, 1), buffer, global_offset=(1, 2, 3))
    want[3, 2:, 1:] = [4, 4, 4, 4, 3, 3, 3]
    assert np.array_equal(download(queue, buffer), want.ravel())
    with refused(status.INVALID_WORK_GROUP_SIZE):
        build(source)(queue, (7, 4, 1), (4, 2, 1), buffer)


def test_required_suggested_and_empty_sizes(api, context, queue, build):
    kernel = build("""__attribute__((reqd_work_group_size(3, 1, 1)))
        kernel void k(global int *p) { p[get_global_id(0)] += get_local_size(0); }""")
    buffer, local = upload(context, np.zeros(6, np.int32)), words(0)
    kernel(queue, (6,), None, buffer)
    assert api.clEnqueueNDRangeKernel(queue, kernel, 1, None, words(0), None, 0, None, None) == 0
    assert download(queue, buffer).tolist() == [3] * 6
    assert api.clGetKernelSuggestedLocalWorkSizeKHR(queue, kernel, 1, None, words(6), local) == 0
    assert local == [3]
    with refused(status.INVALID_WORK_GROUP_SIZE):
        kernel(queue, (6,), (2,), buffer)


def test_sub_group_queries_match_the_kernel(context, queue, build):
    kernel = build(
        "kernel void k(global int *p) { p[0] = get_max_sub_group_size(); p[1] = get_num_sub_groups(); }",
        "-cl-std=CL3.0",
    )
    buffer, info = cl.Buffer(context, 0, 8), cl.kernel_sub_group_info
    kernel(queue, (35, 2), (35, 2), buffer)
    names = (info.MAX_SUB_GROUP_SIZE_FOR_NDRANGE, info.SUB_GROUP_COUNT_FOR_NDRANGE)
    assert download(queue, buffer).tolist() == [
        kernel.get_sub_group_info(queue.device, name, (35, 2)) for name in names
    ]


@pytest.fixture
def commands(api, queue):
    flags, mutable = 0x1293, 2
    commands = api.create("clCreateCommandBufferKHR", 1, words(queue), words(flags, mutable, 0))
    yield commands
    assert api.clReleaseCommandBufferKHR(commands) == 0


def test_a_command_buffer_is_replayed_and_updated(api, context, queue, build, commands):
    kernel, buffer, gate = build(ADD), upload(context, np.zeros(4, np.int32)), cl.UserEvent(context)
    kernel.set_args(buffer, np.int32(1))
    point, launch, ten = words(0), words(0), np.int32([10])
    record = (commands, None, None)
    assert api.clCommandNDRangeKernelKHR(*record, kernel, 1, None, words(2), None, 0, None, point, launch) == 0
    assert api.clCommandCopyBufferKHR(*record, buffer, buffer, 0, 12, 4, 1, point, None, None) == 0
    assert api.clEnqueueCommandBufferKHR(0, None, commands, 0, None, None) == status.INVALID_OPERATION
    assert api.clFinalizeCommandBufferKHR(commands) == 0
    assert api.clEnqueueCommandBufferKHR(0, None, commands, 1, words(gate), None) == 0

    argument, size = words(1, 4, ten), words(3)
    config = words(launch[0], 1, 0, argument, None, None, None, size, None)
    assert api.clUpdateMutableCommandsKHR(commands, 1, words(0), words(config)) == 0
    assert api.clEnqueueCommandBufferKHR(0, None, commands, 0, None, None) == 0
    gate.set_status(0)
    assert download(queue, buffer).tolist() == [11, 11, 10, 11]


def test_an_update_keeps_the_groups_uniform(api, context, build, commands):
    kernel, buffer, launch = build(ADD, "-cl-std=CL3.0"), cl.Buffer(context, 0, 64), words(0)
    kernel.set_args(buffer, np.int32(1))
    sizes = (1, None, words(4), words(2))
    assert api.clCommandNDRangeKernelKHR(commands, None, None, kernel, *sizes, 0, None, None, launch) == 0
    assert api.clFinalizeCommandBufferKHR(commands) == 0
    for size, code in (words(5), status.INVALID_OPERATION), (words(6), 0):
        config = words(launch[0], 0, 0, None, None, None, None, size, None)
        assert api.clUpdateMutableCommandsKHR(commands, 1, words(0), words(config)) == code


def test_a_null_value_of_any_size_is_a_null_pointer(api, context, queue, build):
    kernel, out = build("kernel void k(global int *out, constant int *p) { *out = p == 0; }"), cl.Buffer(context, 0, 4)
    kernel.set_args(out, out)
    assert api.clSetKernelArg(kernel, 1, 0, None) == 0
    cl.enqueue_nd_range_kernel(queue, kernel, (1,), None)
    assert download(queue, out) == [1]


def test_kernels_read_the_device_timer(device, context, queue, build):
    kernel = build("""kernel void k(global ulong *out) {
        out += 3 * get_global_id(0);
        out[0] = clock_read_sub_group();
        out[1] = upsample(clock_read_hilo_work_group().y, 0u) | UINT_MAX;
        out[2] = clock_read_device();
    }""")
    out, (before, _) = cl.Buffer(context, 0, 24 * 100), device.device_and_host_timer()
    kernel(queue, (100,), None, out)
    first, rounded_up, last = download(queue, out, np.uint64).reshape(-1, 3).T
    assert (before < first).all() and (first < last).all() and (last < device.device_and_host_timer()[0]).all()
    assert (first <= rounded_up).all() and (rounded_up < last + 2**32).all()


def test_kernels_enqueue_on_the_default_device_queue(api, device, context, queue, build):
    kernel = build(
        """kernel void k(global int *p) {
            p[0] = enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(3),
                                  ^{ p[1 + get_global_id(0)] = p[0] + 7; });
        }""",
        "-cl-std=CL2.0",
    )
    bits, info, device_default = cl.command_queue_properties, cl.command_queue_info, 0x1095
    properties = words(info.PROPERTIES, bits.OUT_OF_ORDER_EXEC_MODE_ENABLE | bits.ON_DEVICE | bits.ON_DEVICE_DEFAULT, 0)
    default, again = (api.create("clCreateCommandQueueWithProperties", context, device, properties) for _ in range(2))
    assert api.query("clGetCommandQueueInfo", np.uint64, queue, device_default) == [default] == [again]
    assert api.clEnqueueBarrierWithWaitList(default, 0, None, None) == status.INVALID_COMMAND_QUEUE
    buffer = upload(context, np.full(4, -1, np.int32))
    kernel(queue, (1,), None, buffer)
    assert download(queue, buffer).tolist() == [0, 7, 7, 7]
    assert [api.clReleaseCommandQueue(handle) for handle in (default, again)] == [0, 0]
