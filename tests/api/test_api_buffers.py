"""Buffers, shared virtual memory and pipes."""

import ctypes

import numpy as np
import pyopencl as cl
import pytest

from raw_api import IMMUTABLE, INVALID_PROPERTY, download, flags, noise, refused, status, upload, words


@pytest.fixture(params=["one thread", "several threads", "past the caches"])
def size(request, device):
    """One for each way of copying."""
    return [1000, (1 << 20) + 3, device.global_mem_cache_size + 1005][request.param_index]


def test_write_copy_and_read(context, queue, size):
    data, want = noise(size), np.zeros(size + 9, np.uint8)
    first, second = cl.Buffer(context, 0, size + 1), upload(context, want)
    cl.enqueue_copy(queue, first, data, dst_offset=1, is_blocking=False)
    cl.enqueue_copy(queue, second, first, src_offset=1, dst_offset=5, byte_count=size)
    want[5:-4] = data
    assert np.array_equal(download(queue, second, np.uint8), want)


@pytest.mark.parametrize("pattern", [noise(1), noise(4), np.uint8([7] * 4), noise(128)], ids=len)
def test_fill(context, queue, size, pattern):
    count, period = size // len(pattern), len(pattern)
    want = np.zeros((count + 2, period), np.uint8)
    buffer = upload(context, want)
    cl.enqueue_fill_buffer(queue, buffer, pattern, period, count * period)
    want[1:-1] = pattern
    assert np.array_equal(download(queue, buffer, np.uint8), want.ravel())


@pytest.mark.parametrize("region", [(5, 4, 3), (700, 300, 3)])
def test_rectangles(context, queue, region):
    (x, y, z), data = region, noise(5, 310, 720)
    want, pitches = np.zeros((4, 305, 711), np.uint8), data.strides[1::-1]
    source, target = upload(context, data), upload(context, want)
    origins = {"src_origin": (7, 2, 1), "dst_origin": (1, 3, 0)}
    cl.enqueue_copy(queue, target, source, region=region, src_pitches=pitches, dst_pitches=(711, 711 * 305), **origins)
    want[:z, 3 : 3 + y, 1 : 1 + x] = block = data[1 : 1 + z, 2 : 2 + y, 7 : 7 + x]
    assert np.array_equal(download(queue, target, np.uint8), want.ravel())
    got = np.zeros_like(block)
    cl.enqueue_copy(
        queue, got, source, buffer_origin=(7, 2, 1), host_origin=(0, 0, 0), region=region, buffer_pitches=pitches
    )
    assert np.array_equal(got, block)


def test_copies_may_interleave_but_not_overlap(context, queue):
    buffer = upload(context, noise(1024))
    shape = {"src_origin": (0, 0, 0), "region": (8, 4, 1), "src_pitches": (16, 0), "dst_pitches": (16, 0)}
    cl.enqueue_copy(queue, buffer, buffer, dst_origin=(8, 0, 0), **shape)
    with refused(status.MEM_COPY_OVERLAP):
        cl.enqueue_copy(queue, buffer, buffer, dst_origin=(7, 3, 0), **shape)
    with refused(status.MEM_COPY_OVERLAP):
        cl.enqueue_copy(queue, buffer.get_sub_region(0, 256), buffer.get_sub_region(128, 256))


def test_offsets_cannot_wrap_around(api, context, queue):
    buffer, huge, zero = cl.Buffer(context, 0, 64), 2**64 - 8, words(0, 0, 0)
    assert api.clEnqueueReadBuffer(queue, buffer, 1, huge, 16, zero, 0, None, None) == status.INVALID_VALUE
    rectangle = (words(0, 2**61, 0), zero, words(8, 1, 1), 8, 0, 0, 0, zero)
    assert api.clEnqueueReadBufferRect(queue, buffer, 1, *rectangle, 0, None, None) == status.INVALID_VALUE


def test_a_sub_buffer_shares_memory_and_restrictions(context, queue):
    data = np.arange(256, dtype=np.int32)
    parent = cl.Buffer(context, flags.READ_ONLY | flags.HOST_READ_ONLY | flags.USE_HOST_PTR, hostbuf=data)
    part = parent.get_sub_region(128, 64)
    assert (part.flags, part.offset) == (parent.flags, 128)
    mapped, _ = cl.enqueue_map_buffer(queue, part, cl.map_flags.READ, 0, 16, np.int32)
    assert (mapped.ctypes.data, part.map_count) == (data[32:].ctypes.data, 1)
    mapped.base.release()
    assert part.map_count == 0
    with refused(status.INVALID_OPERATION):
        cl.enqueue_copy(queue, part, data[:16])
    with refused(status.INVALID_VALUE):
        parent.get_sub_region(0, 64, flags.READ_WRITE)
    with refused(status.MISALIGNED_SUB_BUFFER_OFFSET):
        parent.get_sub_region(4, 64)


def test_memory_is_refused_when_it_is_asked_for(api, device, context):
    limit = device.max_mem_alloc_size
    assert api.attempt("clCreateBuffer", context, 0, limit + 1, None) == (0, status.INVALID_BUFFER_SIZE)
    # Nothing touches these, so they take no real memory.
    attempts = [api.attempt("clCreateBuffer", context, 0, limit, None) for _ in range(3)]
    assert attempts[-1] == (0, status.MEM_OBJECT_ALLOCATION_FAILURE)
    for handle, _ in attempts:
        api.clReleaseMemObject(handle)
    assert cl.Buffer(context, 0, limit).size == limit


def test_an_immutable_buffer_cannot_be_written(api, context, queue):
    buffer = api.create("clCreateBuffer", context, IMMUTABLE | flags.COPY_HOST_PTR, 8, words(5))
    assert api.clEnqueueFillBuffer(queue, buffer, words(0), 8, 0, 8, 0, None, None) == status.INVALID_OPERATION
    assert download(queue, cl.Buffer.from_int_ptr(buffer), np.uint64) == [5]
    attempt = api.attempt("clCreateSubBuffer", buffer, flags.HOST_WRITE_ONLY, 0x1220, words(0, 8))
    assert attempt == (0, status.INVALID_VALUE)
    assert api.clReleaseMemObject(buffer) == 0


def test_a_kernel_follows_the_device_address_of_a_buffer(api, context, queue, build):
    private_address, device_address = 0x5000, 0x5001
    refusal = api.attempt("clCreateBufferWithProperties", context, words(private_address, 2, 0), 0, 8, None)
    assert refusal == (0, INVALID_PROPERTY)
    data = np.zeros(2, np.int32)
    asked = words(private_address, 1, 0)
    buffer = api.create("clCreateBufferWithProperties", context, asked, flags.COPY_HOST_PTR, 8, data)
    (address,) = api.query("clGetMemObjectInfo", np.uint64, buffer, device_address)
    kernel = build("kernel void k(global int *p) { *p = 9; }")
    assert api.clSetKernelArgDevicePointerEXT(kernel, 0, address + 4) == 0
    cl.enqueue_nd_range_kernel(queue, kernel, (1,), None)
    assert download(queue, cl.Buffer.from_int_ptr(buffer, False)).tolist() == [0, 9]


def test_migration_keeps_the_content(api, context, queue):
    buffer = upload(context, np.int32([4]))
    for where in (cl.mem_migration_flags.HOST, 0):
        event = cl.enqueue_migrate_mem_objects(queue, [buffer], where)
    assert (event.command_type, download(queue, buffer)) == (cl.command_type.MIGRATE_MEM_OBJECTS, [4])
    assert api.clEnqueueMigrateMemObjects(queue, 1, words(buffer), 4, 0, None, None) == status.INVALID_VALUE


def test_kernels_follow_pointers_in_shared_memory(context, queue, build):
    kernel = build(
        """
        typedef struct Node { global struct Node *next; long value; } Node;
        kernel void k(global Node *head) {
            for (global Node *node = head->next; node; node = node->next) head->value += node->value;
        }""",
        "-cl-std=CL3.0",
    )
    nodes, system = cl.fsvm_empty(context, (2, 2), np.int64), np.array([0, 100], np.int64)
    nodes[:] = [[nodes[1].ctypes.data, 1], [system.ctypes.data, 20]]
    kernel(queue, (1,), None, cl.SVM(nodes)).wait()
    assert nodes[0, 1] == 121
    cl.enqueue_svm_memfill(queue, cl.SVM(nodes), np.int64(3))
    cl.enqueue_copy(queue, cl.SVM(system), cl.SVM(nodes[1]))
    assert system.tolist() == [3, 3]


def test_a_pipe_carries_packets_between_kernels(context, queue, build):
    send = build(
        "kernel void k(write_only pipe int p) { int i = get_global_id(0); write_pipe(p, &i); }", "-cl-std=CL3.0"
    )
    receive = build(
        "kernel void k(read_only pipe int p, global int *out) { read_pipe(p, out + get_global_id(0)); }",
        "-cl-std=CL3.0",
    )
    pipe, out = cl.Pipe(context, 0, 4, 100, ()), upload(context, np.full(101, -1, np.int32))
    send(queue, (100,), None, pipe)
    receive(queue, (101,), None, pipe, out)
    assert sorted(download(queue, out)) == list(range(-1, 100))


def test_the_host_and_a_running_kernel_meet_through_atomics(context, queue, build):
    kernel = build(
        """kernel void k(global atomic_int *turn) {
            atomic_store_explicit(turn, 1, memory_order_release, memory_scope_all_devices);
            while (atomic_load_explicit(turn, memory_order_acquire, memory_scope_all_devices) != 2) {}
            atomic_fetch_add(turn, 1);
        }""",
        "-cl-std=CL3.0",
    )
    access = cl.svm_mem_flags.READ_WRITE | cl.svm_mem_flags.SVM_FINE_GRAIN_BUFFER | cl.svm_mem_flags.SVM_ATOMICS
    turn = cl.svm_empty(context, access, 1, np.int32)
    turn[0] = 0
    event = kernel(queue, (1,), None, cl.SVM(turn))
    while turn[0] != 1:
        assert event.command_execution_status > cl.command_execution_status.COMPLETE
    turn[0] = 2
    event.wait()
    assert turn[0] == 3


def test_coarse_shared_memory_is_mapped_and_freed_in_order(api, context, queue):
    freed, gate = [], cl.UserEvent(context)
    free = ctypes.CFUNCTYPE(None, ctypes.c_size_t, ctypes.c_uint, ctypes.POINTER(ctypes.c_size_t), ctypes.c_size_t)(
        lambda _queue, count, pointers, _data: freed.extend(pointers[:count])
    )
    shared = cl.csvm_empty(context, 4, np.int32)
    cl.enqueue_svm_memfill(queue, cl.SVM(shared), np.int32(8))
    with cl.SVM(shared).map_ro(queue) as mapped:
        assert mapped.tolist() == [8] * 4
    assert api.clEnqueueSVMFree(queue, 1, words(shared), free, None, 1, words(gate), None) == 0
    assert freed == []
    gate.set_status(0)
    queue.finish()
    assert freed == [shared.ctypes.data]
