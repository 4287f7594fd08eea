"""The image built-ins, against a model of the specification's addressing and against the host's own conversions."""

import itertools

import numpy as np
import pyopencl as cl
import pytest

from raw_api import download, upload, words

ORDER, KIND, ADDRESSING = cl.channel_order, cl.channel_type, cl.addressing_mode
READ_WRITE = cl.mem_flags.READ_WRITE
RED_FLOATS = cl.ImageFormat(ORDER.R, KIND.FLOAT)


def red_image(context, pixels, **kind):
    return cl.create_image(
        context, READ_WRITE | cl.mem_flags.COPY_HOST_PTR, RED_FLOATS, pixels.shape[::-1], hostbuf=pixels, **kind
    )


def pixel_of(pixels, index, addressing):
    """The pixel at whole coordinates that may be outside the image."""
    size = np.array(pixels.shape[::-1])
    if addressing == ADDRESSING.REPEAT:
        index = index % size
    if addressing == ADDRESSING.MIRRORED_REPEAT:
        index = np.minimum(index % (2 * size), (-1 - index) % (2 * size))
    within = np.clip(index, 0, size - 1)
    values = pixels[tuple(within.T[::-1])]
    return values * (within == index).all(axis=1) if addressing == ADDRESSING.CLAMP else values


def sampled(pixels, at, addressing, linear):
    if not linear:
        return pixel_of(pixels, np.floor(at).astype(int), addressing)
    low, fraction = np.divmod(at - 0.5, 1)
    corners = map(np.array, itertools.product((0, 1), repeat=pixels.ndim))
    return sum(
        np.where(side, fraction, 1 - fraction).prod(axis=1) * pixel_of(pixels, low.astype(int) + side, addressing)
        for side in corners
    )


@pytest.mark.parametrize(
    ("kind", "shape", "axes"), [("1d", (8,), "x"), ("2d", (4, 8), "xy"), ("3d", (2, 4, 8), "xyzw")]
)
def test_addressing_and_filters(context, queue, build, kind, shape, axes):
    kernel = build(f"""
        kernel void sample(global float *out, global const float4 *at, read_only image{kind}_t in, sampler_t sampler) {{
            out[get_global_id(0)] = read_imagef(in, sampler, at[get_global_id(0)].{axes}).x;
        }}""")
    random = np.random.default_rng(1)
    pixels = random.random(shape, np.float32)
    # Exact in float, and never on the line between two pixels.
    normalized = ((random.integers(-200, 300, (99, 4)) + 0.25) / 128).astype(np.float32)
    image, out = red_image(context, pixels), cl.Buffer(context, READ_WRITE, 99 * 4)
    at = normalized[:, : len(shape)] * shape[::-1]
    modes = ADDRESSING.CLAMP_TO_EDGE, ADDRESSING.CLAMP, ADDRESSING.REPEAT, ADDRESSING.MIRRORED_REPEAT
    for addressing, linear in itertools.product(modes, (False, True)):
        sampler = cl.Sampler(context, True, addressing, cl.filter_mode.LINEAR if linear else cl.filter_mode.NEAREST)
        kernel(queue, (99,), None, out, upload(context, normalized), image, sampler)
        want = sampled(pixels, at, addressing, linear)
        np.testing.assert_allclose(download(queue, out, np.float32), want, atol=1e-5)


def test_coordinates_far_outside_reach_no_memory(context, queue, build):
    kernel = build("""
        constant sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
        constant sampler_t border = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
        kernel void stray(global float4 *out, read_only image2d_t in, write_only image2d_t other) {
            int2 at = get_global_id(0) ? INT_MAX : INT_MIN;
            write_imagef(other, at, 9);
            out[get_global_id(0)] = (float4)(read_imagef(in, edge, at).x, read_imagef(in, border, at).xw,
                                             read_imagef(in, edge, convert_float2(at) * 1e20f).x);
        }""")
    pixels, out = np.array([[2, 3], [4, 5]], np.float32), cl.Buffer(context, READ_WRITE, 32)
    other = red_image(context, pixels)
    kernel(queue, (2,), None, out, red_image(context, pixels), other)
    assert download(queue, out, np.float32).tolist() == [2, 0, 1, 2, 5, 0, 1, 5]
    after = np.empty_like(pixels)
    cl.enqueue_copy(queue, after, other, origin=(0, 0), region=(2, 2))
    assert (after == pixels).all()


def test_layers_are_chosen_and_never_blended(context, queue, build):
    kernel = build("""
        constant sampler_t smooth = CLK_ADDRESS_CLAMP | CLK_FILTER_LINEAR;
        kernel void layers(global float *out, read_only image2d_array_t in) {
            out[get_global_id(0)] = read_imagef(in, smooth, (float4)(1, 0.5f, get_global_id(0) - 1.4f, 0)).x;
        }""")
    pixels, out = np.arange(6, dtype=np.float32).reshape(3, 1, 2), cl.Buffer(context, READ_WRITE, 24)
    kernel(queue, (6,), None, out, red_image(context, pixels, is_array=True))
    assert download(queue, out, np.float32).tolist() == [0.5, 0.5, 2.5, 4.5, 4.5, 4.5]


def test_mipmap_levels_are_blended_within_the_samplers_bounds(api, context, queue, build):
    kernel = build("""
        kernel void levels(global float2 *out, read_only image2d_t in, sampler_t sampler) {
            float detail = get_global_id(0) * 0.75f;
            float2 at = 0.5f, step = (float2)(exp2(detail) / 8, 0);
            out[get_global_id(0)] = (float2)(read_imagef(in, sampler, at, detail).x,
                                             read_imagef(in, sampler, at, step, step.yx).x);
        }""")
    description = words(cl.mem_object_type.IMAGE2D, 8, 8, 0, 0, 0, 0, 4, 0)
    handle = api.create("clCreateImage", context, 0, np.uint32([ORDER.R, KIND.FLOAT]), description, None)
    image, out = cl.Image.from_int_ptr(handle, False), cl.Buffer(context, READ_WRITE, 5 * 8)
    for level in range(4):
        cl.enqueue_fill_image(queue, image, np.float32([10 * level] * 4), (0, 0, level), (8 >> level, 8 >> level, 1))
    mip_filter, most_detail = 0x1155, 0x1157
    properties = words(mip_filter, cl.filter_mode.LINEAR, most_detail, np.float32(2.5).view(np.uint32), 0)
    sampler = cl.Sampler.from_int_ptr(api.create("clCreateSamplerWithProperties", context, properties), False)
    kernel(queue, (5,), None, out, image, sampler)
    np.testing.assert_allclose(download(queue, out, np.float32), np.repeat([0, 7.5, 15, 22.5, 25], 2), atol=1e-4)


@pytest.mark.parametrize(
    ("order", "kind", "suffix", "written", "read"),
    [
        (ORDER.BGRA, KIND.UNORM_INT8, "f", [0.2, 2, -1, 0.6], [0.2, 1, 0, 0.6]),
        (ORDER.ABGR, KIND.SNORM_INT8, "f", [-2, 1, 0, 10 / 127], [-1, 1, 0, 10 / 127]),
        (ORDER.RA, KIND.UNORM_INT16, "f", [0.2, 1, 1, 0.4], [0.2, 0, 0, 0.4]),
        (ORDER.RGBA, KIND.HALF_FLOAT, "f", [1.5, -2, 1e9, 0.25], [1.5, -2, np.inf, 0.25]),
        (ORDER.INTENSITY, KIND.FLOAT, "f", [3, 0, 0, 0], [3, 3, 3, 3]),
        (ORDER.RGB, KIND.UNORM_SHORT_565, "f", [1, 1 / 3, 2 / 31, 0], [1, 1 / 3, 2 / 31, 1]),
        (ORDER.RGB, KIND.UNORM_INT_101010, "f", [1 / 3, 1, 0, 0], [1 / 3, 1, 0, 1]),
        (ORDER.sRGBA, KIND.UNORM_INT8, "f", [0.215861, 0.000607, 1, 0.2], [0.215861, 0.000607, 1, 0.2]),
        (ORDER.RG, KIND.SIGNED_INT16, "i", [-70000, 5, 6, 7], [-32768, 5, 0, 1]),
        (ORDER.A, KIND.UNSIGNED_INT8, "ui", [1, 2, 3, 300], [0, 0, 0, 255]),
        (ORDER.RGBA, KIND.UNSIGNED_INT32, "ui", [1, 2, 3, 4_000_000_000], [1, 2, 3, 4_000_000_000]),
    ],
)
def test_a_kernel_stores_what_a_fill_does(context, queue, build, order, kind, suffix, written, read):
    element, dtype = {"f": ("float", np.float32), "i": ("int", np.int32), "ui": ("uint", np.uint32)}[suffix]
    source = f"""
        kernel void paint(global {element}4 *color, read_write image2d_t image) {{
            write_image{suffix}(image, (int2)(1, 0), *color);
            *color = read_image{suffix}(image, (int2)(0, 0));
        }}"""
    image = cl.create_image(context, READ_WRITE, cl.ImageFormat(order, kind), (2, 1))
    color = upload(context, np.array(written, dtype))
    cl.enqueue_fill_image(queue, image, np.array(written, dtype), (0, 0), (1, 1))
    build(source, "-cl-std=CL2.0")(queue, (1,), None, color, image)
    filled, painted = stored = np.empty((2, image.element_size), np.uint8)
    cl.enqueue_copy(queue, stored, image, origin=(0, 0), region=(2, 1))
    assert painted.tolist() == filled.tolist()
    np.testing.assert_allclose(download(queue, color, dtype), read, rtol=1e-3 if order == ORDER.sRGBA else 2e-7)
