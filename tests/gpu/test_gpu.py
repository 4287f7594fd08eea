"""The GPU device. These tests need a card."""

import os
import subprocess
import sys
import textwrap
import time

import numpy as np
import pyopencl as cl
import pytest

from raw_api import RawApi, download, flags, upload, words

PROFILED = cl.command_queue_properties.PROFILING_ENABLE
UNORDERED = cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE
ADD = "kernel void add(global int *p, int n) { p[get_global_id(0)] += n; }"
SPIN = """kernel void spin(global uint *p, uint rounds) {
    uint x = *p;
    for (uint i = 0; i < rounds; i++) x = x * x + i;
    *p = x;
}"""
# What a test starts with that needs a process of its own.
PRELUDE = """
import numpy as np, pyopencl as cl
cpu, gpu = cl.get_platforms()[0].get_devices()[:2]
context = cl.Context([cpu, gpu])
on_cpu, queue = cl.CommandQueue(context, cpu), cl.CommandQueue(context, gpu)
def filled(count, value):
    return cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.full(count, value, np.int32))
def read(queue, buffer):
    result = np.empty(buffer.size // 4, np.int32)
    cl.enqueue_copy(queue, result, buffer)
    return result
def failure(action):
    try:
        action()
    except cl.Error as error:
        return cl.status_code.to_string(error.code)
"""
GPUS = [device for device in cl.get_platforms()[0].get_devices() if device.type == cl.device_type.GPU]
if not GPUS:
    pytest.skip("there is no GPU", allow_module_level=True)


@pytest.fixture
def gpu():
    return GPUS[0]


@pytest.fixture
def queue(gpu):
    return cl.CommandQueue(cl.Context([gpu]), properties=PROFILED)


@pytest.fixture
def queues(gpu):
    """One on the processor and one on the card, in one context."""
    context = cl.Context([gpu.platform.get_devices(cl.device_type.CPU)[0], gpu])
    return [cl.CommandQueue(context, device) for device in context.devices]


def kernel(queue, source, options=""):
    (only,) = cl.Program(queue.context, source).build(options).all_kernels()
    return only


def run_apart(script, **settings):
    environment = os.environ | settings | {"WEFTCL_LOG": "errors"}
    command = [sys.executable, "-c", PRELUDE + textwrap.dedent(script)]
    child = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)
    assert child.returncode == 0, child.stderr
    return child


def test_it_describes_the_card(gpu):
    assert gpu.vendor == "WeftCL" and gpu.warp_size_nv == 32 and gpu.compute_capability_major_nv >= 7
    assert {"cl_khr_fp16", "cl_khr_il_program", "cl_khr_pci_bus_info"} <= set(gpu.extensions.split())
    assert gpu.local_mem_size >= 64 << 10 and gpu.max_mem_alloc_size == gpu.global_mem_size
    assert gpu.platform.get_devices(cl.device_type.DEFAULT)[0].type == cl.device_type.CPU


def test_one_job_is_split_across_both_devices(queues):
    count, context = 1 << 20, queues[0].context
    whole, add = upload(context, np.arange(count, dtype=np.int32)), kernel(queues[0], ADD)
    halves = [whole.get_sub_region(start, 2 * count) for start in (0, 2 * count)]
    done = []
    for turn in range(4):
        # The devices swap halves each time, so each needs what the other wrote.
        sides = zip(queues, halves[::-1] if turn % 2 else halves, (1, 100), strict=True)
        done = [add(queue, (count // 2,), None, half, np.int32(n), wait_for=done) for queue, half, n in sides]
    cl.wait_for_events(done)
    for queue in queues:
        assert (download(queue, whole) == np.arange(count) + 202).all()


def test_one_binary_serves_both_devices(queues):
    context = queues[0].context
    for binary in cl.Program(context, ADD).build().binaries:
        add, buffer = cl.Program(context, context.devices, [binary] * 2).build().add, upload(context, np.int32([0]))
        for queue in queues:
            add(queue, (1,), None, buffer, np.int32(3)).wait()
        assert download(queues[0], buffer).tolist() == [6]


def test_maps_and_the_applications_memory_follow_the_card(queue):
    mine = np.arange(4096, dtype=np.int32)
    buffer, add = cl.Buffer(queue.context, flags.USE_HOST_PTR, hostbuf=mine), kernel(queue, ADD)
    add(queue, (4096,), None, buffer, np.int32(1))
    part, _ = cl.enqueue_map_buffer(queue, buffer, cl.map_flags.READ | cl.map_flags.WRITE, 400, (10,), np.int32)
    assert part.tolist() == mine[100:110].tolist() == list(range(101, 111))
    part[:] = 0
    part.base.release(queue)
    add(queue, (4096,), None, buffer, np.int32(1))
    assert download(queue, buffer)[98:102].tolist() == [100, 101, 1, 1]


@pytest.mark.parametrize("size", [1, 5000, (4 << 20) + 3, (70 << 20) + 12345])
def test_copies_of_any_size_arrive(queue, size):
    data, back = np.random.default_rng(size).integers(0, 256, size, np.uint8), np.zeros(size, np.uint8)
    first, second = cl.Buffer(queue.context, 0, size + 7), cl.Buffer(queue.context, 0, size)
    cl.enqueue_copy(queue, first, data, dst_offset=7, is_blocking=False)
    cl.enqueue_copy(queue, second, first, src_offset=7, byte_count=size)
    cl.enqueue_copy(queue, back, second)
    assert (back == data).all()


@pytest.mark.parametrize("length", [1, 2, 4, 8, 128])
def test_fills_repeat_their_pattern(queue, length):
    pattern, buffer = np.arange(1, length + 1, dtype=np.uint8), upload(queue.context, np.zeros(128 * 1001, np.uint8))
    cl.enqueue_fill_buffer(queue, buffer, pattern, 128, 128 * 999)
    assert (download(queue, buffer).view(np.uint8) == np.pad(np.tile(pattern, 128 * 999 // length), 128)).all()


def test_a_buffer_may_take_most_of_the_card(queue, gpu):
    size = gpu.max_mem_alloc_size // 10 * 9 // 4 * 4
    buffer, last = cl.Buffer(queue.context, 0, size), np.zeros(1, np.int32)
    cl.enqueue_fill_buffer(queue, buffer, np.int32(5), 0, size)
    kernel(queue, ADD)(queue, (size // 4,), None, buffer, np.int32(2))
    cl.enqueue_copy(queue, last, buffer, src_offset=size - 4)
    assert last[0] == 7
    buffer.release()


def test_all_the_shared_memory_is_local_memory(queue, gpu):
    count, out = gpu.local_mem_size // 4, cl.Buffer(queue.context, 0, 4)
    source = """kernel void k(global int *out, local int *all, int n) {
        for (int i = get_local_id(0); i < n; i += get_local_size(0)) all[i] = i;
        barrier(CLK_LOCAL_MEM_FENCE);
        *out = all[0] + all[n - 1];
    }"""
    kernel(queue, source)(queue, (1024,), (1024,), out, cl.LocalMemory(4 * count), np.int32(count))
    assert download(queue, out).tolist() == [count - 1]


def test_idle_buffers_make_room(gpu):
    child = run_apart(f"""
        add = cl.Program(context, "{ADD}").build().add
        buffers = [filled(6 << 20, n) for n in range(5)]
        for _ in range(3):
            for buffer in buffers:
                add(queue, (6 << 20,), None, buffer, np.int32(10))
        assert all((read(queue, buffer) == n + 30).all() for n, buffer in enumerate(buffers))
        three = cl.Program(context, "kernel void k(global int *a, global int *b, global int *c) {{}}").build().k
        assert failure(lambda: three(queue, (1,), None, *buffers[:3])) == "MEM_OBJECT_ALLOCATION_FAILURE"
    """, WEFTCL_GPU_MEMORY="64")
    assert f"have {72 << 20} bytes, but the GPU has {64 << 20}" in child.stderr


def test_a_fault_names_its_kernel_and_spares_the_rest(gpu):
    child = run_apart(f"""
        program = cl.Program(context, "{ADD} kernel void stray(ulong at) {{ *(global int *)at = 1; }}").build()
        add, buffer = program.add, filled(4, 1)
        add(queue, (4,), None, filled(4, 0), np.int32(1)).wait()
        event = program.stray(queue, (1,), None, np.uint64(64))
        assert failure(event.wait) and event.command_execution_status < 0
        assert failure(lambda: (add(queue, (4,), None, filled(4, 0), np.int32(1)), queue.finish()))
        add(on_cpu, (4,), None, buffer, np.int32(1))
        assert read(on_cpu, buffer).tolist() == [2] * 4
    """)
    assert "the GPU stopped in the kernel `stray`" in child.stderr


def test_printf_writes_when_the_kernel_ends(gpu):
    child = run_apart(r"""
        source = r'kernel void k() { printf("%s %d %.1v2hlf\n", "item", (int)get_global_id(0), (float2)(1, 2)); }'
        cl.Program(context, source).build().k(queue, (3,), None).wait()
    """)
    assert sorted(child.stdout.splitlines()) == [f"item {n} 1.0,2.0" for n in range(3)]


def test_the_process_may_end_while_code_is_being_made(gpu):
    run_apart(f"""
        add, buffer = cl.Program(context, "{ADD}").build().add, cl.Buffer(context, 0, 1 << 30)
        for _ in range(8):
            add(queue, (1 << 28,), None, buffer, np.int32(1)).wait()
    """, WEFTCL_CACHE_DIR="", CUDA_CACHE_DISABLE="1")


def test_shared_memory_holds_pointers(queues):
    context, fine = queues[0].context, cl.svm_mem_flags.READ_WRITE | cl.svm_mem_flags.SVM_FINE_GRAIN_BUFFER
    nodes = cl.svm_empty(context, fine, (3, 2), np.uint64, alignment=128)
    nodes[:] = [[nodes[2].ctypes.data, 1], [0, 10], [nodes[1].ctypes.data, 100]]
    source = """typedef struct Node { global struct Node *next; ulong value; } Node;
        kernel void k(global Node *node) { for (; node; node = node->next) node->value *= 2; }"""
    double = kernel(queues[0], source, "-cl-std=CL3.0")
    for queue in queues:
        double(queue, (1,), None, cl.SVM(nodes)).wait()
    assert nodes[:, 1].tolist() == [4, 40, 400]


def test_last_groups_may_be_smaller_and_grids_very_tall(queue):
    source = """kernel void k(global int *out) {
        out[get_global_linear_id()] = work_group_reduce_add(1) + 1000 * get_group_id(1);
    }"""
    height, out = 3 * 70_000 + 1, cl.Buffer(queue.context, 0, 4 * 5 * (3 * 70_000 + 1))
    kernel(queue, source, "-cl-std=CL3.0")(queue, (5, height), (4, 3), out)
    rows = np.arange(height)[:, None]
    sizes = np.where(rows < height - 1, 3, 1) * [4, 4, 4, 4, 1]
    assert (download(queue, out).reshape(height, 5) == sizes + 1000 * (rows // 3)).all()


def test_a_copy_overtakes_a_kernel_out_of_order(queue):
    unordered = cl.CommandQueue(queue.context, properties=PROFILED | UNORDERED)
    spin, cell, other = kernel(queue, SPIN), upload(queue.context, np.int32([3])), cl.Buffer(queue.context, 0, 1 << 20)
    spin(unordered, (1,), None, cell, np.uint32(1)).wait()
    cl.enqueue_copy(unordered, other, np.zeros(1 << 20, np.uint8))
    running = spin(unordered, (1,), None, cell, np.uint32(100_000_000))
    copy = cl.enqueue_copy(unordered, other, np.ones(1 << 20, np.uint8))
    unordered.finish()
    assert running.profile.submit <= running.profile.start < copy.profile.end < running.profile.end


def test_a_long_wait_sleeps(queue):
    spin, cell = kernel(queue, SPIN), upload(queue.context, np.int32([3]))
    spin(queue, (1,), None, cell, np.uint32(1)).wait()
    wall, processor = time.perf_counter(), time.thread_time()
    spin(queue, (1,), None, cell, np.uint32(200_000_000)).wait()
    assert time.thread_time() - processor < (time.perf_counter() - wall) / 2


def test_an_event_ends_with_nobody_waiting(queue):
    ended, cell = [], upload(queue.context, np.int32([3]))
    event = kernel(queue, SPIN)(queue, (1,), None, cell, np.uint32(1_000_000))
    event.set_callback(cl.command_execution_status.COMPLETE, ended.append)
    deadline = time.monotonic() + 60
    while not ended and time.monotonic() < deadline:
        time.sleep(0.01)
    assert ended == [0]


def test_a_command_buffer_is_replayed(gpu):
    queue, api = cl.CommandQueue(cl.Context([gpu])), RawApi(gpu.platform)
    add, buffer = kernel(queue, ADD), upload(queue.context, np.zeros(4, np.int32))
    add.set_args(buffer, np.int32(1))
    commands = api.create("clCreateCommandBufferKHR", 1, words(queue), None)
    record = api.clCommandNDRangeKernelKHR
    for _ in range(3):
        assert record(commands, None, None, add, 1, None, words(2), None, 0, None, None, None) == 0
    assert api.clCommandCopyBufferKHR(commands, None, None, buffer, buffer, 0, 12, 4, 0, None, None, None) == 0
    assert api.clFinalizeCommandBufferKHR(commands) == 0
    for replay in range(1, 7):
        assert api.clEnqueueCommandBufferKHR(0, None, commands, 0, None, None) == 0
        assert download(queue, buffer).tolist() == [3 * replay, 3 * replay, 0, 3 * replay]
    assert api.clReleaseCommandBufferKHR(commands) == 0


def test_results_stay_right_while_a_kernel_is_tuned(queue):
    count = (1 << 24) + 3
    add, buffer = kernel(queue, ADD), upload(queue.context, np.zeros(count, np.int32))
    for launch in range(3000):
        add(queue, (count,), None, buffer, np.int32(1 if launch < 1500 else launch % 2)).wait()
    assert (download(queue, buffer) == 2250).all()


def test_the_drivers_compiler_leaves_signals_alone():
    script = f"""
        import signal
        cl.Program(context, "{ADD}").build().add(queue, (8,), None, filled(8, 1), np.int32(1)).wait()
        (caught,) = (int(line.split()[1], 16) for line in open("/proc/self/status") if line.startswith("SigCgt"))
        assert not any(caught >> number - 1 & 1 for number in (signal.SIGSEGV, signal.SIGTERM, signal.SIGABRT))
    """
    run_apart(script, CUDA_CACHE_DISABLE="1")


def test_too_much_private_memory_is_refused(queue):
    hoard = kernel(queue, "kernel void k(global int *p) { int big[1 << 18]; big[p[0]] = 1; p[1] = big[p[2]]; }")
    with pytest.raises(cl.Error, match="OUT_OF_RESOURCES"):
        hoard(queue, (1,), None, cl.Buffer(queue.context, flags.READ_WRITE, 12))


def test_a_lock_may_hold_only_within_a_group(queue):
    source = """kernel void count(global atomic_int *lock, global int *total) {
        for (bool done = false; !done;) {
            if (!atomic_exchange_explicit(lock, 1, memory_order_acquire, memory_scope_work_group)) {
                ++*total;
                atomic_store_explicit(lock, 0, memory_order_release, memory_scope_work_group);
                done = true;
            }
        }
    }"""
    lock, total = (upload(queue.context, np.zeros(1, np.int32)) for _ in range(2))
    kernel(queue, source, "-cl-std=CL3.0")(queue, (256,), (256,), lock, total)
    assert download(queue, total, np.int32)[0] == 256


@pytest.mark.parametrize("step", [0.0, 2.0**-149, 0.5])
def test_atomic_sums_keep_subnormal_numbers(queue, step):
    source = """kernel void add(global atomic_float *sum, float step) {
        atomic_fetch_add_explicit(sum, step, memory_order_relaxed, memory_scope_device);
    }"""
    total = upload(queue.context, np.float32([2.0**-140]))
    kernel(queue, source, "-cl-std=CL3.0")(queue, (1000,), None, total, np.float32(step))
    assert download(queue, total, np.float32)[0] == np.float32(2.0**-140 + 1000 * step)
