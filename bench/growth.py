"""How the time and memory from source to first result grow with a kernel's size.

    python growth.py LIBRARY [SHAPE...]

Each shape repeats one construct, first about as often as a large real kernel does and then ten times as often. Each
size runs in a process of its own, on the tier that WEFTCL_TIER names, or else the quick one.
"""

import os
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple


class Shape(NamedTuple):
    """In what is repeated, `@` is the repetition's number and `$` the next, and `#N` elsewhere is their count."""

    times: int
    repeated: str
    body: str = "..."
    declared: str = ""


SHAPES = {
    "statements": Shape(1000, "x = x * 3 + (x >> 5) + @;"),
    "operators": Shape(1000, " + p[i + @]", "x = x...;"),
    "branches": Shape(300, "if (x & $) { p[i + $] = x; x += p[@]; }"),
    "cases": Shape(300, "case @: p[@] = i; x = i * @; break;", "switch (x) {...}"),
    "gotos": Shape(100, "l@: x += p[x]; if (x & 1) goto l$; if (x & 2) goto l0;", "... l#N:;"),
    "loops": Shape(100, "for (int j = 0; j < p[@]; j++) x += p[j + i];"),
    "nested_loops": Shape(10, "for (int j@ = 0; j@ < p[@]; j@++) ", "... x += p[x];"),
    "barriers": Shape(100, "t[i] = x; barrier(1); x += t[(i + $) & 63]; barrier(1);", "local int t[64]; ..."),
    "functions": Shape(300, "x = f$(x);", declared="int f$(int x) { while (x > @) x = x / 3 - 1; return x; }"),
    "calls": Shape(300, "", "x = f#N(x);", "int f$(int x) { return f@(x * x + 1) ^ @; }"),
    "table": Shape(50_000, "@,", "constant int t[] = {...}; x = t[x];"),
    "macros": Shape(10_000, "", "x = M#N;", "#define M$ M@\n"),
}


def source(shape: Shape, count: int) -> str:
    def repeat(text: str) -> str:
        return "".join(text.replace("@", str(number)).replace("$", str(number + 1)) for number in range(count))

    body = shape.body.replace("#N", str(count)).replace("...", repeat(shape.repeated))
    return f"""#define M0 x
        int f0(int x) {{ return x; }}
        {repeat(shape.declared)}
        kernel void k(global int *p) {{ int i = get_global_id(0), x = p[i]; {body} p[i] = x; }}"""


def measure(text: str) -> str:
    import pyopencl as cl

    context = cl.Context(cl.get_platforms()[0].get_devices(cl.device_type.CPU))
    queue, buffer = cl.CommandQueue(context), cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=bytes(1 << 20))
    start, before = time.process_time(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    kernel = cl.Kernel(cl.Program(context, text).build(), "k")
    kernel.set_arg(0, buffer)
    cl.enqueue_nd_range_kernel(queue, kernel, (64,), (64,)).wait()
    kibibytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before
    return f"{(time.process_time() - start) * 1000:.0f} ms, {kibibytes >> 10} MiB"


def main(library: str, *names: str) -> None:
    os.environ.setdefault("WEFTCL_TIER", "quick")
    os.environ.update(OCL_ICD_VENDORS=library, WEFTCL_CACHE_DIR="", PYOPENCL_NO_CACHE="1", OPENBLAS_NUM_THREADS="1")
    print("| Repeated | Times | Processor time and added memory | Ten times as often |\n|---|--:|--:|--:|")
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for name in names or SHAPES:
            shape = SHAPES[name]
            figures = pool.map(measure, [source(shape, shape.times * factor) for factor in (1, 10)])
            print(f"| {name} | {shape.times:,} | {' | '.join(figures)} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
