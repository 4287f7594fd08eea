"""The kernels in `corpus/`, and the program that launches them.

A case starts at a line `// launch: GLOBAL, LOCAL, ARGUMENTS...`, in Python, and has one kernel. `FAULTY` is a macro in
its source and a name in that line: 1 gives the fault, and 0 its fixed twin. A comment `//! KIND` marks each line that
the fault's one report must show. A case with no such comment is only a correct kernel.

    corpus.py faulty|correct [KERNEL...]
"""

import re
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyopencl as cl

FLAGS = cl.mem_flags


@dataclass(frozen=True)
class Case:
    kernel: str
    launch: str
    source: str
    kind: str | None
    lines: frozenset[int]


def read_cases(path: Path) -> list[Case]:
    text, cases = path.read_text(), []
    for found in re.finditer(r"^// launch: (.*?)\n(.*?)(?=^// launch: |\Z)", text, re.M | re.S):
        launch, body = found.groups()
        first = text.count("\n", 0, found.start(2)) + 1
        marks = {number: line.split("//! ")[1] for number, line in enumerate(body.split("\n"), first) if "//! " in line}
        (kernel,) = re.findall(r"kernel void (\w+)", body)
        (kind,) = set(marks.values()) or {None}
        cases.append(Case(kernel, launch, f'#line {first} "{path.name}"\n{body}', kind, frozenset(marks)))
    return cases


CASES = [case for path in sorted(Path(__file__).with_name("corpus").glob("*.cl")) for case in read_cases(path)]


class Arguments:
    """What a launch line can name. Sizes count elements of four bytes."""

    def __init__(self, queue: cl.CommandQueue) -> None:
        self.queue, self.context = queue, queue.context
        self.pointed_to: list[cl.SVMAllocation] = []

    def upload(self, values: np.ndarray, read_only: bool = False) -> cl.Buffer:
        access = FLAGS.READ_ONLY if read_only else FLAGS.READ_WRITE
        return cl.Buffer(self.context, access | FLAGS.COPY_HOST_PTR, hostbuf=values)

    def ints(self, count: int, read_only: bool = False) -> cl.Buffer:
        return self.upload(np.arange(count, dtype=np.int32), read_only)

    def floats(self, count: int, read_only: bool = False) -> cl.Buffer:
        return self.upload(np.arange(count, dtype=np.float32), read_only)

    def zeros(self, count: int) -> cl.Buffer:
        return self.upload(np.zeros(count, np.int32))

    def fresh(self, count: int, written: int = 0) -> cl.Buffer:
        buffer = cl.Buffer(self.context, FLAGS.READ_WRITE, 4 * count)
        if written:
            cl.enqueue_copy(self.queue, buffer, np.zeros(written, np.int32))
        return buffer

    def copy_of(self, original: cl.Buffer) -> cl.Buffer:
        copy = self.zeros(original.size // 4)
        cl.enqueue_copy(self.queue, copy, original)
        return copy

    def part(self, whole: cl.Buffer, start: int, count: int) -> cl.Buffer:
        return whole.get_sub_region(4 * start, 4 * count)

    def local(self, count: int) -> cl.LocalMemory:
        return cl.LocalMemory(4 * count)

    def image(self, width: int, height: int) -> cl.Image:
        pixel = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.FLOAT)
        pixels = np.ones((height, width, 4), np.float32)
        return cl.create_image(self.context, FLAGS.COPY_HOST_PTR, pixel, (width, height), hostbuf=pixels)

    def shared(self, count: int) -> cl.SVMAllocation:
        allocation = cl.SVMAllocation(self.context, 4 * count, 0, cl.svm_mem_flags.READ_WRITE)
        cl.enqueue_copy(self.queue, allocation, np.zeros(count, np.int32))
        return allocation

    def pointer_to(self, allocation: cl.SVMAllocation) -> cl.Buffer:
        self.pointed_to.append(allocation)
        return self.upload(np.array([allocation.svm_ptr], np.uint64))


def launch(queue: cl.CommandQueue, case: Case, faulty: bool) -> None:
    arguments = Arguments(queue)
    names = {name: getattr(arguments, name) for name in vars(Arguments)} | {"FAULTY": faulty}
    grid, group, *values = eval(f"({case.launch})", names)
    # The plain classes spare each kernel the wrapper that PyOpenCL would generate.
    program = cl._cl._Program(queue.context, case.source)
    program._build(f"-cl-std=CL3.0 -Werror -DFAULTY={int(faulty)}".encode(), None)
    kernel = cl.Kernel(program, case.kernel)
    for index, value in enumerate(values):
        kernel.set_arg(index, np.int32(value) if isinstance(value, int) else value)
    grid, group = ((sizes,) if isinstance(sizes, int) else sizes for sizes in (grid, group))
    cl.enqueue_nd_range_kernel(queue, kernel, grid, group)
    queue.finish()


def main(variant: str, *kernels: str) -> None:
    queue, faulty = cl.CommandQueue(cl.Context(dev_type=cl.device_type.CPU)), variant == "faulty"
    for case in CASES:
        if (case.kind or not faulty) and (not kernels or case.kernel in kernels):
            launch(queue, case, faulty)


if __name__ == "__main__":
    main(*sys.argv[1:])
