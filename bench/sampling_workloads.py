"""Image reads and writes by format and filter, async copies and pipes. Run with `yardstick.py kernels --workloads`."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyopencl as cl

from trial import WORKLOADS, Trial, Workload, workload

GROUP = 16, 16
READ_WRITE = cl.mem_flags.READ_WRITE


@dataclass(frozen=True)
class Format:
    order: int
    kind: int
    channels: int
    dtype: Any
    # What read_imagef divides by; 0 for the formats that are read as integers.
    unit: int

    def pixels(self, t: Trial, n: int) -> np.ndarray:
        return t.ints(n, n, self.channels, high=200).astype(self.dtype)

    def image(self, t: Trial, pixels: np.ndarray) -> cl.Image:
        flags, form = READ_WRITE | cl.mem_flags.COPY_HOST_PTR, cl.ImageFormat(self.order, self.kind)
        return cl.create_image(t.queue.context, flags, form, pixels.shape[:2], hostbuf=pixels)

    @property
    def suffix(self) -> str:
        return "f" if self.unit else "ui"


ORDER, KIND = cl.channel_order, cl.channel_type
FORMATS = {
    "r8": Format(ORDER.R, KIND.UNORM_INT8, 1, np.uint8, 255),
    "rgba8": Format(ORDER.RGBA, KIND.UNORM_INT8, 4, np.uint8, 255),
    "rgba16": Format(ORDER.RGBA, KIND.UNORM_INT16, 4, np.uint16, 65535),
    "rgba8ui": Format(ORDER.RGBA, KIND.UNSIGNED_INT8, 4, np.uint8, 0),
    "rgba16f": Format(ORDER.RGBA, KIND.HALF_FLOAT, 4, np.float16, 1),
    "r32f": Format(ORDER.R, KIND.FLOAT, 1, np.float32, 1),
    "rgba32f": Format(ORDER.RGBA, KIND.FLOAT, 4, np.float32, 1),
}
# The sampler, the coordinate in terms of `at`, how NumPy pads for it, and whether it blends four pixels.
READS = {
    "edge": ("CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST", "at + 1", "edge", False),
    "border": ("CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST", "at + 1", "constant", False),
    "nearest": ("CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST", "convert_float2(at) + 1.5f", "edge", False),
    "linear": ("CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR", "convert_float2(at) + 1", "edge", True),
    "repeat": ("CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_LINEAR",
               "(convert_float2(at) + 1) / get_image_width(in)", "wrap", True),
}  # fmt: skip


def side(t: Trial) -> int:
    return t.size(small=32, cpu=512, gpu=4096)


def add_read(name: str, form: Format, sampler: str, coordinate: str, padding: Any, blends: bool) -> None:
    source = f"""
    constant sampler_t sampler = {sampler};
    kernel void sum_channels(global float *out, read_only image2d_t in) {{
        int2 at = (int2)(get_global_id(0), get_global_id(1));
        float4 color = convert_float4(read_image{form.suffix}(in, sampler, {coordinate}));
        out[at.y * get_global_size(0) + at.x] = {"color.x" if form.channels == 1 else "dot(color, (float4)1)"};
    }}"""

    def describe(t: Trial) -> None:
        n = side(t)
        pixels, out = form.pixels(t, n), t.output(n * n)
        t.launch("sum_channels", (n, n), GROUP, out, form.image(t, pixels))
        sums = np.pad(pixels.sum(axis=2, dtype=np.float32) / max(form.unit, 1), (0, 1), padding)
        want = (sums[:-1, :-1] + sums[:-1, 1:] + sums[1:, :-1] + sums[1:, 1:]) / 4 if blends else sums[1:, 1:]
        t.expect(out, want, tol=5e-3)

    WORKLOADS[name] = Workload("read", source, describe)


def add_write(name: str, form: Format) -> None:
    color = f"convert_float4(value) * (1.0f / {form.unit})" if form.unit else "convert_uint4(value)"
    source = f"""
    kernel void paint(write_only image2d_t out) {{
        int2 at = (int2)(get_global_id(0), get_global_id(1));
        int4 value = ((at.x ^ at.y) & 127) + (int4)(0, 1, 2, 3);
        write_image{form.suffix}(out, at, {color});
    }}"""

    def describe(t: Trial) -> None:
        n = side(t)
        out = form.image(t, form.pixels(t, n))
        t.launch("paint", (n, n), GROUP, out)
        first = (np.arange(n) ^ np.arange(n)[:, None]) & 127
        t.expect(out, (first[..., None] + np.arange(form.channels)).astype(form.dtype), tol=0)

    WORKLOADS[name] = Workload("write", source, describe)


for format_name, image_format in FORMATS.items():
    add_write(f"write_{format_name}", image_format)
    for read_name, read in READS.items():
        if image_format.unit or not read[3]:
            add_read(f"{read_name}_{format_name}", image_format, *read)


@workload("copy", """
kernel void reverse_tiles(global float *out, global const float *in) {
    local float tile[1024], reversed[1024];
    event_t event = async_work_group_copy(tile, in + get_group_id(0) * 1024, 1024, 0);
    wait_group_events(1, &event);
    for (int i = get_local_id(0); i < 1024; i += get_local_size(0)) reversed[i] = tile[1023 - i];
    barrier(CLK_LOCAL_MEM_FENCE);
    event = async_work_group_copy(out + get_group_id(0) * 1024, reversed, 1024, 0);
    wait_group_events(1, &event);
}""")  # fmt: skip
def async_copy(t: Trial) -> None:
    tiles = t.size(small=4, cpu=512, gpu=65536)
    values, out = t.floats(tiles, 1024), t.output(tiles * 1024)
    t.launch("reverse_tiles", (tiles * 256,), (256,), out, t.upload(values))
    t.expect(out, values[:, ::-1], tol=0)


@workload("pipe", """
kernel void produce(write_only pipe int out) {
    int id = get_global_id(0);
    write_pipe(out, &id);
}
kernel void consume(read_only pipe int in, global int *seen) {
    int id;
    if (read_pipe(in, &id) == 0) seen[id] = id;
}""")  # fmt: skip
def pipe_packets(t: Trial) -> None:
    n = t.size(small=1024, cpu=1 << 16, gpu=1 << 20)
    pipe, seen = cl.Pipe(t.queue.context, READ_WRITE, 4, n, ()), t.output(n, np.int32)
    t.options = "-cl-std=CL2.0"
    t.launch("produce", (n,), (64,), pipe)
    t.launch("consume", (n,), (64,), pipe, seen)
    t.expect(seen, np.arange(n, dtype=np.int32))
