"""Filters on bytes and shorts in buffers, and on images."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage

from trial import Trial, workload

f32, i32, u8, u16 = np.float32, np.int32, np.uint8, np.uint16


@workload("bytes", """
#define PIXEL(dx, dy) (int)source[mad24(clamp(y + (dy), 0, rows - 1), step, clamp(x + (dx), 0, columns - 1))]
__kernel void sobel(__global uchar *target, __global const uchar *source, int step, int rows, int columns) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x < columns && y < rows) {
        int gx = PIXEL(1, -1) + 2 * PIXEL(1, 0) + PIXEL(1, 1) - PIXEL(-1, -1) - 2 * PIXEL(-1, 0) - PIXEL(-1, 1);
        int gy = PIXEL(-1, 1) + 2 * PIXEL(0, 1) + PIXEL(1, 1) - PIXEL(-1, -1) - 2 * PIXEL(0, -1) - PIXEL(1, -1);
        target[mad24(y, step, x)] = convert_uchar_sat((abs(gx) + abs(gy)) / 4);
    }
}""")
def sobel_bytes(t: Trial) -> None:
    rows, columns = t.size(small=30, cpu=2160, gpu=8640), t.size(small=120, cpu=3840, gpu=15360)
    a, out = t.ints(rows, columns, high=256, dtype=u8), t.output(rows * columns, u8)
    t.launch("sobel", (-(-columns // 32) * 32, -(-rows // 8) * 8), (32, 8), out, t.upload(a), columns, rows, columns)
    gx, gy = (abs(ndimage.sobel(a, axis, np.int16, "nearest")) for axis in (0, 1))
    t.expect(out, ((gx + gy) // 4).clip(0, 255).astype(u8))


@workload("bytes", """
kernel void to_rgba(global uchar4 *rgba, global const uchar *luma, global const uchar2 *chroma, int width) {
    int x = get_global_id(0), y = get_global_id(1);
    int2 c = convert_int2(chroma[y / 2 * (width / 2) + x / 2]) - 128;
    int bright = 298 * (luma[y * width + x] - 16) + 128;
    int4 colour = (int4)(bright + 409 * c.y, bright - 100 * c.x - 208 * c.y, bright + 516 * c.x, 255 << 8) >> 8;
    rgba[y * width + x] = convert_uchar4_sat(colour);
}""")
def video_to_rgba(t: Trial) -> None:
    rows, width = t.size(small=32, cpu=2160, gpu=8640), t.size(small=128, cpu=3840, gpu=15360)
    luma, chroma = t.ints(rows, width, high=256, dtype=u8), t.ints(rows // 2, width // 2, 2, high=256, dtype=u8)
    out = t.output(4 * luma.size, u8)
    t.launch("to_rgba", (width, rows), None, out, t.upload(luma), t.upload(chroma), width)
    at = t.sample(rows, 32)
    colour = (chroma[at // 2].repeat(2, 1).astype(i32) - 128) @ [[0, -100, 516, 0], [409, -208, 0, 0]]
    colour = colour + 298 * (luma[at, :, None].astype(i32) - 16) + 128 >> 8
    colour[..., 3] = 255
    t.expect(out, colour.clip(0, 255).astype(u8), at=at)


@workload("bytes", """
kernel void blend(global uchar16 *out, global const uchar16 *over, global const uchar16 *under) {
    size_t i = get_global_id(0);
    ushort16 top = convert_ushort16(over[i]), alpha = top.s33337777bbbbffff;
    ushort16 sum = top * alpha + convert_ushort16(under[i]) * ((ushort16)255 - alpha) + (ushort16)128;
    out[i] = convert_uchar16((sum + (sum >> (ushort16)8)) >> (ushort16)8);
}""")
def alpha_blend(t: Trial) -> None:
    n = t.size(small=4096, cpu=1 << 22, gpu=1 << 27)
    over, under, out = t.ints(n, 4, high=256, dtype=u8), t.ints(n, 4, high=256, dtype=u8), t.output(4 * n, u8)
    t.launch("blend", (n // 4,), None, out, t.upload(over), t.upload(under))
    at = t.sample(n, 1 << 14)
    alpha = over[at, 3:] / 255
    t.expect(out, np.rint(over[at] * alpha + under[at] * (1 - alpha)).astype(u8), at=at)


@workload("bytes", """
kernel void disparity(global uchar *out, global const uchar *left, global const uchar *right, int pitch, int range) {
    int x = get_global_id(0), y = get_global_id(1), best = 0;
    uint least = UINT_MAX;
    for (int d = 0; d < range; d++) {
        uint cost = 0;
        for (int j = 0; j < 5; j++)
            for (int i = 0; i < 5; i++)
                cost += abs_diff(left[(y + j) * pitch + x + i], right[(y + j) * pitch + x + i + d]);
        if (cost < least) { least = cost; best = d; }
    }
    out[y * get_global_size(0) + x] = best;
}""")
def block_matching(t: Trial) -> None:
    n = t.size(small=16, cpu=384, gpu=4096)
    left, right = (t.ints(n + 4, n + 35, high=256, dtype=u8) for _ in range(2))
    out = t.output(n * n, u8)
    t.launch("disparity", (n, n), (16, 16), out, t.upload(left), t.upload(right), n + 35, 32)
    at = t.sample(n, 16)
    ours, theirs = (sliding_window_view(side, (5, 5))[at].astype(i32) for side in (left, right))
    costs = [abs(ours[:, :n] - theirs[:, d:d + n]).sum((2, 3)) for d in range(32)]
    t.expect(out, np.argmin(costs, 0).astype(u8), at=at)


@workload("bytes", """
kernel void demosaic(global ushort4 *out, global const ushort *raw, int width) {
    const int x = get_global_id(0), y = get_global_id(1), pitch = width + 2;
    global const ushort *p = raw + (y + 1) * pitch + x + 1;
    const ushort own = p[0], beside = (p[-1] + p[1]) / 2, stacked = (p[-pitch] + p[pitch]) / 2;
    const ushort plus = (p[-1] + p[1] + p[-pitch] + p[pitch]) / 4;
    const ushort corners = (p[-pitch - 1] + p[-pitch + 1] + p[pitch - 1] + p[pitch + 1]) / 4;
    ushort4 colour;
    switch ((y & 1) << 1 | (x & 1)) {
    case 0: colour = (ushort4)(own, plus, corners, 0); break;
    case 1: colour = (ushort4)(beside, own, stacked, 0); break;
    case 2: colour = (ushort4)(stacked, own, beside, 0); break;
    default: colour = (ushort4)(corners, plus, own, 0);
    }
    out[y * width + x] = colour;
}""")
def demosaic_shorts(t: Trial) -> None:
    n = t.size(small=64, cpu=2048, gpu=8192)
    raw, out = t.ints(n + 2, n + 2, high=1 << 14, dtype=u16), t.output(4 * n * n, u16)
    t.launch("demosaic", (n, n), (16, 16), out, t.upload(raw), n)
    at, site = t.sample(n, 32), np.add.outer(np.arange(-1, n + 1) % 2, np.arange(-1, n + 1) % 2)
    windows, sites = sliding_window_view(raw, (3, 3))[at], sliding_window_view(site, (3, 3))[at]
    want = np.zeros((at.size, n, 4), u16)
    for channel in range(3):
        mean = (windows * (sites == channel)).sum((2, 3)) // (sites == channel).sum((2, 3))
        want[..., channel] = np.where(sites[..., 1, 1] == channel, windows[..., 1, 1], mean)
    t.expect(out, want, at=at)


@workload("image", """
const sampler_t edge = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
kernel void blur(write_only image2d_t out, read_only image2d_t in, constant float *weights, int radius, int2 axis) {
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    float4 sum = 0.0f;
    for (int i = -radius; i <= radius; i++) sum += weights[i + radius] * read_imagef(in, edge, at + i * axis);
    write_imagef(out, at, sum);
}""")
def separable_blur(t: Trial) -> None:
    n = t.size(small=32, cpu=768, gpu=4096)
    want, weights = t.floats(n, n, 4), np.exp(-np.arange(-5, 6, dtype=f32) ** 2 / 8) / 5
    source, taps = t.image(want), t.upload(weights)
    for axis in (1, 0):
        target = t.image(np.zeros_like(want))
        t.launch("blur", (n, n), (16, 16), target, source, taps, 5, np.array([axis, 1 - axis], i32))
        source, want = target, ndimage.correlate1d(want, weights, axis, mode="nearest")
    t.expect(source, want)


@workload("image", """
constant sampler_t wrap = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_LINEAR;
kernel void turn(write_only image2d_t out, read_only image2d_t in, float angle) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float2 p = (convert_float2(at) + 0.5f) / convert_float2(get_image_dim(out));
    float c = cos(angle), s = sin(angle);
    write_imagef(out, at, read_imagef(in, wrap, (float2)(c * p.x - s * p.y, s * p.x + c * p.y)));
}""")
def rotate_image(t: Trial) -> None:
    n = t.size(small=32, cpu=1024, gpu=4096)
    a, out = t.floats(n, n), t.image(np.zeros((n, n), f32))
    t.launch("turn", (n, n), None, out, t.image(a), 0.5)
    at = t.sample(n, 32)
    x, y = np.meshgrid(np.arange(n) + 0.5, at + 0.5)
    turned = np.array([np.sin(0.5) * x + np.cos(0.5) * y, np.cos(0.5) * x - np.sin(0.5) * y])
    t.expect(out, ndimage.map_coordinates(a, turned - 0.5, order=1, mode="grid-wrap"), at=at, tol=1e-2)


@workload("image", """
constant sampler_t edge = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
kernel void bilateral(write_only image2d_t out, read_only image2d_t in, int radius, float spatial, float tonal) {
    int x = get_global_id(0), y = get_global_id(1);
    float4 centre = read_imagef(in, edge, (int2)(x, y)), sum = 0;
    float total = 0;
    for (int dy = -radius; dy <= radius; dy++)
        for (int dx = -radius; dx <= radius; dx++) {
            float4 pixel = read_imagef(in, edge, (int2)(x + dx, y + dy)), change = pixel - centre;
            float weight = native_exp(-spatial * (dx * dx + dy * dy) - tonal * dot(change.xyz, change.xyz));
            sum += weight * pixel;
            total += weight;
        }
    write_imagef(out, (int2)(x, y), sum / total);
}""")
def bilateral(t: Trial) -> None:
    n = t.size(small=16, cpu=512, gpu=4096)
    a, out = t.ints(n, n, 4, high=256, dtype=u8), t.image(np.zeros((n, n, 4), f32))
    t.launch("bilateral", (n, n), (16, 16), out, t.image(a), 2, 0.2, 4.0)
    at, reach = t.sample(n, 16), np.arange(-2, 3) ** 2
    pixels = sliding_window_view(np.pad(a, ((2, 2), (2, 2), (0, 0)), "edge"), (5, 5), (0, 1))[at] / 255
    change = ((pixels - pixels[..., 2:3, 2:3])[:, :, :3] ** 2).sum(2, keepdims=True)
    weight = np.exp(-0.2 * np.add.outer(reach, reach) - 4 * change)
    t.expect(out, ((weight * pixels).sum((3, 4)) / weight.sum((3, 4))).astype(f32), at=at, tol=2e-3)
