"""Image processing, as vision libraries and their users write it."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from trial import Trial, workload

f32, f64, i16, i32, u8 = np.float32, np.float64, np.int16, np.int32, np.uint8


@workload("vision", """
#define ROWS_EACH 4
__kernel void threshold(__global const uchar *src, int src_step, int src_offset, __global uchar *dst, int dst_step,
                        int dst_offset, int rows, int cols, float limit, float top, int mode) {
    int x = get_global_id(0), y0 = get_global_id(1) * ROWS_EACH;
    if (x >= cols) return;
    int from = mad24(y0, src_step, mad24(x, (int)sizeof(float), src_offset));
    int to = mad24(y0, dst_step, mad24(x, (int)sizeof(float), dst_offset));
    for (int y = y0, end = min(rows, y0 + ROWS_EACH); y < end; y++, from += src_step, to += dst_step) {
        float v = *(__global const float *)(src + from), r;
        switch (mode) {
            case 0: r = v > limit ? top : 0; break;
            case 1: r = v > limit ? 0 : top; break;
            case 2: r = fmin(v, limit); break;
            default: r = v > limit ? v : 0;
        }
        *(__global float *)(dst + to) = r;
    }
}""")
def threshold_modes(t: Trial) -> None:
    rows, cols = t.size(small=30, cpu=1078, gpu=8190), t.size(small=50, cpu=1900, gpu=8000)
    a, out = t.floats(rows, cols + 20), t.output(rows * cols)
    t.launch("threshold", (cols, -(-rows // 4)), None, t.upload(a), 4 * (cols + 20), 40, out, 4 * cols, 0, rows, cols,
             0.5, 1.0, 3)
    t.expect(out, np.where(a > 0.5, a, f32(0))[:, 10:-10], tol=0)


@workload("vision", """
inline float3 fetch(global const uchar *src, int x, int y, int w, int h) {
    if (x < 0 || y < 0 || x >= w || y >= h) return (float3)(0.0f);
    return convert_float3(vload3(y * w + x, src));
}
kernel void warp(global uchar *dst, global const uchar *src, constant float *M, int w, int h) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x < w && y < h) {
        float z = 1.0f / (M[6] * x + M[7] * y + M[8]);
        float u = (M[0] * x + M[1] * y + M[2]) * z, v = (M[3] * x + M[4] * y + M[5]) * z;
        int i = convert_int_rtn(u), j = convert_int_rtn(v);
        float3 top = mix(fetch(src, i, j, w, h), fetch(src, i + 1, j, w, h), u - i);
        float3 low = mix(fetch(src, i, j + 1, w, h), fetch(src, i + 1, j + 1, w, h), u - i);
        vstore3(convert_uchar3_sat_rte(mix(top, low, v - j)), y * w + x, dst);
    }
}""")
def warp_perspective(t: Trial) -> None:
    n = t.size(small=40, cpu=1000, gpu=6000)
    a, out, side = t.ints(n, n, 3, high=256, dtype=u8), t.output(3 * n * n, u8), -(-n // 16) * 16
    m = np.array([[0.9, 0.1, -5], [-0.07, 1.05, 3], [0.05 / n, 0.03 / n, 1]], f32)
    t.launch("warp", (side, side), (16, 16), out, t.upload(a), t.upload(m), n, n)
    at = t.sample(n * n, 4096)
    u, v, z = m.astype(f64) @ np.stack([at % n, at // n, np.ones_like(at)])
    u, v, padded = u / z, v / z, np.pad(a, ((1, 1), (1, 1), (0, 0)))
    want = sum(((1 - abs(u - i)) * (1 - abs(v - j)))[:, None]
               * padded[(j + 1).clip(0, n + 1).astype(int), (i + 1).clip(0, n + 1).astype(int)]
               for i in (np.floor(u), np.floor(u) + 1) for j in (np.floor(v), np.floor(v) + 1))
    t.expect(out, np.rint(want).astype(u8), at=at, outliers=0.1)


@workload("vision", """
kernel void blur_down(global uchar *out, global const uchar *in, uint w, uint h, int r) {
    uint x = get_global_id(0);
    if (x >= w) return;
    in += x;
    out += x;
    uint sum = 0;
    for (int y = -r; y <= r; y++) sum += in[max(y, 0) * w];
    for (int y = 0; y < h; y++) {
        out[y * w] = sum / (2 * r + 1);
        sum += in[min(y + r + 1, (int)h - 1) * w];
        sum -= in[max(y - r, 0) * w];
    }
}""")
def running_box(t: Trial) -> None:
    w, h, r = t.size(small=70, cpu=3000, gpu=60000), t.size(small=30, cpu=1500, gpu=2000), 7
    a, out = t.ints(h, w, high=256, dtype=u8), t.output(w * h, u8)
    t.launch("blur_down", (-(-w // 64) * 64,), (64,), out, t.upload(a), w, h, r)
    at = t.sample(w, 64)
    sums = sliding_window_view(np.pad(a[:, at], ((r, r), (0, 0)), "edge"), 2 * r + 1, 0).sum(2)
    t.expect(out, (sums // (2 * r + 1)).astype(u8), view=lambda got: got.reshape(h, w)[:, at])


@workload("vision", """
int reflect(int i, int n) { return i < 0 ? -i : i >= n ? 2 * n - 2 - i : i; }
#define AT(x, y) in[reflect(y, h) * w + reflect(x, w)]
kernel void denoise(global float *out, global const float *in, int w, int h, int search, float strength) {
    const int x = get_global_id(0), y = get_global_id(1);
    float sum = 0, total = 0;
    for (int dy = -search; dy <= search; dy++)
        for (int dx = -search; dx <= search; dx++) {
            float distance = 0;
            for (int j = -1; j <= 1; j++)
                for (int i = -1; i <= 1; i++) {
                    float d = AT(x + i, y + j) - AT(x + dx + i, y + dy + j);
                    distance += d * d;
                }
            float weight = exp(-distance / (strength * strength));
            sum += weight * AT(x + dx, y + dy);
            total += weight;
        }
    out[y * w + x] = sum / total;
}""")
def nonlocal_means(t: Trial) -> None:
    n = t.size(small=32, cpu=320, gpu=3200)
    a, out = t.floats(n, n), t.output(n * n)
    t.launch("denoise", (n, n), None, out, t.upload(a), n, n, 3, 0.8)
    at = t.sample(n * n)
    windows = sliding_window_view(np.pad(a, 4, "reflect"), (9, 9))[at // n, at % n]
    patches = sliding_window_view(windows, (3, 3), (1, 2))
    weights = np.exp(-((patches - patches[:, 3:4, 3:4]) ** 2).sum((3, 4)) / 0.64)
    t.expect(out, ((weights * patches[..., 1, 1]).sum((1, 2)) / weights.sum((1, 2))).astype(f32), at=at)


@workload("vision", """
kernel void disparity(global uchar *out, global const ulong *left, global const ulong *right, int w, int range) {
    int x = get_global_id(0), y = get_global_id(1), best = 0, least = INT_MAX;
    ulong here = left[y * w + x];
    for (int d = 0; d < range && d <= x; d++) {
        int cost = popcount(here ^ right[y * w + x - d]);
        if (cost < least) {
            least = cost;
            best = d;
        }
    }
    out[y * w + x] = best;
}""")
def census_stereo(t: Trial) -> None:
    w, h = t.size(small=80, cpu=640, gpu=4000), t.size(small=8, cpu=480, gpu=3000)
    left, right = t.ints(2, h, w, high=1 << 62, dtype=np.uint64)
    out = t.output(w * h, u8)
    t.launch("disparity", (w, h), (16, 8), out, t.upload(left), t.upload(right), w, 64)
    at = t.sample(w * h)
    differences = left.ravel()[at, None] ^ right.ravel()[at[:, None] - np.arange(64)]
    costs = np.unpackbits(differences[..., None].view(u8), axis=2).sum(2)
    t.expect(out, np.where(np.arange(64) <= at[:, None] % w, costs, 99).argmin(1).astype(u8), at=at)


@workload("vision", """
kernel void flood(global short2 *next, global const short2 *seeds, int2 size, int step) {
    int2 p = (int2)(get_global_id(0), get_global_id(1));
    short2 best = (short2)(-1);
    int least = INT_MAX;
    for (int j = -1; j <= 1; j++)
        for (int i = -1; i <= 1; i++) {
            int2 q = p + (int2)(i, j) * step;
            if (any(q < 0) || any(q >= size)) continue;
            short2 seed = seeds[q.y * size.x + q.x];
            if (seed.x < 0) continue;
            int2 d = convert_int2(seed) - p;
            int distance = d.x * d.x + d.y * d.y;
            if (distance < least) least = distance, best = seed;
        }
    next[p.y * size.x + p.x] = best;
}""")
def jump_flood(t: Trial) -> None:
    n, step = t.size(small=32, cpu=1024, gpu=8192), 8
    seeds, out = t.ints(n, n, 2, high=n, dtype=i16), t.output(2 * n * n, i16)
    seeds[t.floats(n, n) < 0.3] = -1
    t.launch("flood", (n, n), (8, 8), out, t.upload(seeds), np.array([n, n], i32), step)
    at = t.sample(n * n, 4096)
    y, x, padded = at // n, at % n, np.pad(seeds, ((step, step), (step, step), (0, 0)), constant_values=-1)
    near = np.stack([padded[y + j * step, x + i * step] for j, i in np.ndindex(3, 3)], 1)
    distances = np.where(near[..., 0] < 0, 1 << 30, ((near - np.stack([x, y], 1)[:, None]) ** 2).sum(2))
    t.expect(out, near[np.arange(len(at)), distances.argmin(1)], at=at)


@workload("vision", """
kernel void vote(global int *votes, global const uchar *edges, constant int2 *angles, int count, int w, int reach) {
    int x = get_global_id(0), y = get_global_id(1);
    if (!edges[y * w + x]) return;
    for (int a = 0; a < count; a++) {
        int r = (x * angles[a].x + y * angles[a].y) >> 10;
        atomic_inc(&votes[a * 2 * reach + reach + r]);
    }
}""")
def hough_lines(t: Trial) -> None:
    n, count = t.size(small=32, cpu=640, gpu=3200), 90
    edges, votes, theta = (t.floats(n, n) < 0.03).astype(u8), t.output(count * 4 * n, i32), np.linspace(0, 3.1, count)
    angles = (1024 * np.stack([np.cos(theta), np.sin(theta)], 1)).astype(i32)
    t.clear(votes)
    t.launch("vote", (n, n), None, votes, t.upload(edges), t.upload(angles), count, n, 2 * n)
    bins = (np.argwhere(edges)[:, ::-1] @ angles.T >> 10) + 2 * n + 4 * n * np.arange(count)
    t.expect(votes, np.bincount(bins.ravel(), minlength=count * 4 * n).astype(i32))


@workload("vision", """
kernel void project_back(global float *slice, global const float *sinogram, global const float2 *directions,
                         int views, int bins, int n) {
    size_t x = get_global_id(0), y = get_global_id(1);
    float px = x - 0.5f * n, py = y - 0.5f * n, sum = 0.0f;
    for (int v = 0; v < views; v++) {
        float s = px * directions[v].x + py * directions[v].y + 0.5f * bins;
        int bin = (int)floor(s);
        if (bin >= 0 && bin < bins - 1) {
            global const float *row = sinogram + v * bins;
            sum += row[bin] + (s - bin) * (row[bin + 1] - row[bin]);
        }
    }
    slice[y * n + x] = sum;
}""")
def back_projection(t: Trial) -> None:
    n, views = t.size(small=32, cpu=256, gpu=2048), 180
    bins, theta, out = n * 3 // 2, np.arange(views) * np.pi / views, t.output(n * n)
    sinogram, directions = t.floats(views, bins), np.stack([np.cos(theta), np.sin(theta)], 1).astype(f32)
    t.launch("project_back", (n, n), (16, 16), out, t.upload(sinogram), t.upload(directions), views, bins, n)
    at = t.sample(n * n)
    places = directions @ (np.stack([at % n, at // n]) - n / 2) + bins / 2
    want = sum(np.interp(s, np.arange(bins), row) for s, row in zip(places, sinogram, strict=True))
    t.expect(out, np.asarray(want, f32), at=at)
