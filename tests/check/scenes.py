"""Short sequences of host calls, right and wrong, and the program that plays them all.

Each scene's kernels are named after it, so that a finding tells whose it is.
"""

import threading
import time
from collections.abc import Callable
from contextlib import contextmanager

import numpy as np
import pyopencl as cl

from raw_api import RawApi, words

SIDE = 16
COUNT = SIDE * SIDE
SOURCE = """
kernel void NAME_write(global int *data) { data[get_global_id(1) * 16 + get_global_id(0)] = 1; }
kernel void NAME_read(global int *data) { if (data[get_global_id(1) * 16 + get_global_id(0)] == 7) printf("?"); }
kernel void NAME_count(global int *data) { atomic_inc(data); }
kernel void NAME_paint(write_only image2d_t data) { write_imagei(data, (int2)(get_global_id(0), get_global_id(1)), 1); }
"""
SEMAPHORE_TYPE, BINARY = 0x203D, 1
SCENES: dict[str, tuple[str | None, Callable[["Stage"], None]]] = {}
UNORDERED, MAPPED = "unordered-commands", "mapped-buffer"


def scene(kind: str | None):
    def register(play):
        SCENES[play.__name__] = kind, play

    return register


class Stage:
    """A buffer of 16 x 16 numbers, two in-order queues `a` and `b`, and one that is out of order."""

    def __init__(self, context: cl.Context, name: str) -> None:
        self.context, self.name = context, name
        self.a, self.b = cl.CommandQueue(context), cl.CommandQueue(context)
        self.loose = cl.CommandQueue(context, properties=cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE)
        self.host = np.zeros(COUNT, np.int32)
        self.data = self.new_buffer()
        self.program = cl._cl._Program(context, SOURCE.replace("NAME", name))
        self.program._build(b"", None)

    def new_buffer(self) -> cl.Buffer:
        return cl.Buffer(self.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=self.host)

    def launch(self, what, queue, after=None, size=(SIDE, SIDE), at=(0, 0), data=None) -> cl.Event:
        kernel = cl.Kernel(self.program, f"{self.name}_{what}")
        kernel.set_arg(0, self.data if data is None else data)
        return cl.enqueue_nd_range_kernel(queue, kernel, size, None, at, wait_for=after and [after])

    @contextmanager
    def mapped(self, flags, count=COUNT):
        array, _ = cl.enqueue_map_buffer(self.a, self.data, flags, 0, count, np.int32)
        yield
        array.base.release(self.a)

    def shared(self, flags=0) -> cl.SVMAllocation:
        allocation = cl.SVMAllocation(self.context, 4 * COUNT, 0, cl.svm_mem_flags.READ_WRITE | flags)
        cl.enqueue_copy(self.a, allocation, self.host)
        return allocation

    def image(self) -> cl.Image:
        pixel = cl.ImageFormat(cl.channel_order.R, cl.channel_type.SIGNED_INT32)
        return cl.create_image(self.context, cl.mem_flags.COPY_HOST_PTR, pixel, (SIDE, SIDE), hostbuf=self.host)

    def finish(self) -> None:
        for queue in self.a, self.b, self.loose:
            queue.finish()


@scene(UNORDERED)
def two_queues(s):
    s.launch("write", s.a)
    s.launch("read", s.b)


@scene(UNORDERED)
def out_of_order_queue(s):
    s.launch("write", s.loose)
    cl.enqueue_copy(s.loose, s.host, s.data)


@scene(UNORDERED)
def fill_and_kernel(s):
    cl.enqueue_fill_buffer(s.a, s.data, np.int32(0), 0, 4 * COUNT)
    s.launch("read", s.b)


@scene(UNORDERED)
def ended_but_not_waited_for(s):
    s.launch("write", s.a)
    s.a.flush()
    time.sleep(0.2)
    s.launch("read", s.b)


@scene(UNORDERED)
def waits_for_the_wrong_event(s):
    first = s.launch("read", s.a)
    s.launch("write", s.a)
    s.launch("read", s.b, after=first)


@scene(UNORDERED)
def both_wait_for_one_gate(s):
    gate = cl.UserEvent(s.context)
    s.launch("write", s.a, after=gate)
    s.launch("read", s.b, after=gate)
    gate.set_status(cl.command_execution_status.COMPLETE)


@scene(UNORDERED)
def marker_is_no_barrier(s):
    s.launch("write", s.loose)
    cl.enqueue_marker(s.loose)
    s.launch("read", s.loose)


@scene(UNORDERED)
def sub_buffer_and_parent(s):
    s.launch("write", s.a, size=(SIDE, 2), data=s.data.get_sub_region(512, 128))
    s.launch("read", s.b)


@scene(UNORDERED)
def unmap_is_not_waited_for(s):
    with s.mapped(cl.map_flags.WRITE):
        pass
    time.sleep(0.2)
    s.launch("read", s.b)


@scene(UNORDERED)
def shared_memory_in_two_queues(s):
    allocation = s.shared()
    s.launch("write", s.a, data=allocation)
    s.launch("read", s.b, data=allocation)
    s.finish()


@scene(UNORDERED)
def long_loop(s):
    for _ in range(300):
        s.launch("write", s.a, size=(1, 1))
        s.launch("read", s.b, size=(1, 1))


@scene(UNORDERED)
def image_is_read_while_it_is_painted(s):
    image = s.image()
    s.launch("paint", s.a, data=image)
    cl.enqueue_copy(s.b, s.host, image, origin=(0, 0), region=(SIDE, SIDE))


@scene(MAPPED)
def image_is_painted_while_mapped(s):
    image = s.image()
    array = cl.enqueue_map_image(s.a, image, cl.map_flags.READ, (0, 0), (SIDE, SIDE), (SIDE, SIDE), np.int32)[0]
    s.launch("paint", s.a, data=image)
    array.base.release(s.a)


@scene(MAPPED)
def read_while_mapped_for_writing(s):
    with s.mapped(cl.map_flags.WRITE):
        s.launch("read", s.a)


@scene(MAPPED)
def written_while_mapped_for_reading(s):
    with s.mapped(cl.map_flags.READ):
        s.launch("write", s.a)


@scene(MAPPED)
def coarse_shared_memory_while_mapped(s):
    allocation = s.shared()
    with allocation.map_rw(s.a):
        s.launch("read", s.a, data=allocation)
    s.finish()


@scene(None)
def ordered_by_an_event(s):
    s.launch("read", s.b, after=s.launch("write", s.a))


@scene(None)
def ordered_through_a_third_queue(s):
    s.launch("write", s.a)
    s.launch("read", s.b, after=cl.enqueue_marker(s.loose, [cl.enqueue_marker(s.a)]))


@scene(None)
def ordered_by_a_barrier(s):
    s.launch("read", s.loose)
    s.launch("read", s.loose)
    cl.enqueue_barrier(s.loose)
    s.launch("write", s.loose)


@scene(None)
def ordered_by_finish(s):
    s.launch("write", s.loose)
    s.loose.finish()
    s.launch("read", s.b)


@scene(None)
def ordered_by_a_wait_on_another_thread(s):
    waiter = threading.Thread(target=s.launch("write", s.a).wait)
    waiter.start()
    waiter.join()
    s.launch("read", s.b)


@scene(None)
def ordered_by_a_blocking_call(s):
    s.launch("write", s.a)
    cl.enqueue_copy(s.a, s.host, s.new_buffer())
    s.launch("read", s.b)


@scene(None)
def ordered_by_polling(s):
    event = s.launch("write", s.a)
    while event.command_execution_status != cl.command_execution_status.COMPLETE:
        time.sleep(0.001)
    s.launch("read", s.b)


@scene(None)
def ordered_by_a_callback_that_opens_a_gate(s):
    gate, complete = cl.UserEvent(s.context), cl.command_execution_status.COMPLETE
    s.launch("read", s.b, after=gate)
    s.launch("write", s.a).set_callback(complete, lambda _: gate.set_status(complete))
    gate.wait()


@scene(None)
def ordered_by_a_semaphore(s):
    api = RawApi(s.context.devices[0].platform)
    semaphore = api.create("clCreateSemaphoreWithPropertiesKHR", s.context, words(SEMAPHORE_TYPE, BINARY, 0))
    s.launch("write", s.a)
    assert api.clEnqueueSignalSemaphoresKHR(s.a, 1, words(semaphore), None, 0, None, None) == 0
    assert api.clEnqueueWaitSemaphoresKHR(s.b, 1, words(semaphore), None, 0, None, None) == 0
    s.launch("read", s.b)


@scene(UNORDERED)
def image_counts_as_a_whole(s):
    image = s.image()
    s.launch("paint", s.a, size=(8, SIDE), data=image)
    s.launch("paint", s.b, size=(8, SIDE), at=(8, 0), data=image)


@scene(None)
def both_only_read(s):
    s.launch("read", s.a)
    s.launch("read", s.b)


@scene(None)
def both_only_count(s):
    s.launch("count", s.a)
    s.launch("count", s.b)


@scene(None)
def upper_and_lower_half(s):
    s.launch("write", s.a, size=(SIDE, 8))
    s.launch("write", s.b, size=(SIDE, 8), at=(0, 8))


@scene(None)
def left_and_right_half(s):
    s.launch("write", s.a, size=(8, SIDE))
    s.launch("write", s.b, size=(8, SIDE), at=(8, 0))


@scene(None)
def many_chunks_side_by_side(s):
    for at in np.ndindex(SIDE, SIDE):
        s.launch("write", s.loose, size=(1, 1), at=at)
    s.launch("read", s.a, after=cl.enqueue_marker(s.loose))


@scene(None)
def memory_is_recycled(s):
    for queue in [s.a, s.b] * 4:
        s.launch("write", queue, data=s.new_buffer())
        time.sleep(0.01)


@scene(None)
def read_while_mapped_for_reading(s):
    with s.mapped(cl.map_flags.READ):
        s.launch("read", s.a)


@scene(None)
def another_part_is_mapped(s):
    with s.mapped(cl.map_flags.WRITE, count=COUNT // 2):
        s.launch("write", s.a, size=(SIDE, 8), at=(0, 8))


@scene(None)
def before_the_map_and_after_the_unmap(s):
    s.launch("write", s.a)
    with s.mapped(cl.map_flags.READ | cl.map_flags.WRITE):
        pass
    s.launch("write", s.a)


@scene(None)
def fine_shared_memory_while_mapped(s):
    allocation = s.shared(cl.svm_mem_flags.SVM_FINE_GRAIN_BUFFER)
    with allocation.map_rw(s.a):
        s.launch("write", s.a, data=allocation)
    s.finish()


if __name__ == "__main__":
    context = cl.Context(dev_type=cl.device_type.CPU)
    for name, (_, play) in SCENES.items():
        stage = Stage(context, name)
        play(stage)
        stage.finish()
