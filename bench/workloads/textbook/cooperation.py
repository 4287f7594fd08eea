"""Work-items that meet at barriers, in collectives and through atomics."""

import numpy as np
import pyopencl as cl

from trial import Trial, workload

f32, i32, u8, u32 = np.float32, np.int32, np.uint8, np.uint32


@workload("barrier", """
#define LENGTH 32
int maximum(int a, int b, int c) { return max(a, max(b, c)); }
__kernel void align(__global int *result, __global const uchar *first, __global const uchar *second,
                    __constant int *similarity, int gap, int pairs) {
    __local int score[LENGTH + 1][LENGTH + 1];
    int pair = get_group_id(0), tx = get_local_id(0);
    if (pair >= pairs) return;
    if (tx == 0) score[0][0] = 0;
    score[0][tx + 1] = score[tx + 1][0] = -(tx + 1) * gap;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int diagonal = 0; diagonal < 2 * LENGTH - 1; diagonal++) {
        int x = tx, y = diagonal - tx;
        if (y >= 0 && y < LENGTH) {
            int match = similarity[first[pair * LENGTH + y] * 4 + second[pair * LENGTH + x]];
            score[y + 1][x + 1] = maximum(score[y][x] + match, score[y + 1][x] - gap, score[y][x + 1] - gap);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (tx == 0) result[pair] = score[LENGTH][LENGTH];
}""")
def wavefront_alignment(t: Trial) -> None:
    pairs = t.size(small=13, cpu=4000, gpu=500_000)
    first, second = (t.ints(pairs, 32, high=4, dtype=u8) for _ in range(2))
    similarity, out = t.ints(4, 4, high=9) - 4, t.output(pairs, i32)
    t.launch("align", ((pairs + 3) * 32,), (32,), out, *map(t.upload, (first, second, similarity)), 2, pairs)
    at = t.sample(pairs)
    score = np.tile((-2 * np.indices((33, 33)).sum(0)).astype(i32)[..., None], len(at))
    for y, x in np.ndindex(32, 32):
        match = score[y, x] + similarity[first[at, y], second[at, x]]
        score[y + 1, x + 1] = np.maximum(match, np.maximum(score[y + 1, x], score[y, x + 1]) - 2)
    t.expect(out, score[32, 32], at=at)


@workload("barrier", """
__kernel void dct(__global float *output, __global const uchar *input, __constant float *basis, const uint width) {
    __local float block[8][8], rows[8][9];
    uint i = get_local_id(0), j = get_local_id(1);
    uint index = (get_group_id(1) * 8 + j) * width + get_group_id(0) * 8 + i;
    block[j][i] = input[index] - 128.0f;
    barrier(CLK_LOCAL_MEM_FENCE);
    float acc = 0.0f;
    for (uint k = 0; k < 8; k++) acc += block[j][k] * basis[i * 8 + k];
    rows[j][i] = acc;
    barrier(CLK_LOCAL_MEM_FENCE);
    acc = 0.0f;
    for (uint k = 0; k < 8; k++) acc += basis[j * 8 + k] * rows[k][i];
    output[index] = acc;
}""")
def dct_8x8(t: Trial) -> None:
    n = t.size(small=48, cpu=2000, gpu=8000)
    basis = (np.cos(np.outer(np.arange(8), np.arange(8) + 0.5) * np.pi / 8) / 2).astype(f32)
    basis[0] /= np.sqrt(2)
    a, out = t.ints(n, n, high=256, dtype=u8), t.output(n * n)
    t.launch("dct", (n, n), (8, 8), out, t.upload(a), t.upload(basis), u32(n))
    at = t.sample(n // 8, 16)
    blocks = a.reshape(n // 8, 8, n // 8, 8)[at].astype(f32) - 128
    t.expect(out, np.einsum("jy,rycx,ix->rjci", basis, blocks, basis, optimize=True), at=at)


@workload("barrier", """
kernel void row_sums(global uint *sums, global uint *brightest, global const uchar *picture, uint width) {
    size_t row = get_group_id(0);
    uint carry = 0, most = 0;
    for (uint base = 0; base < width; base += get_local_size(0)) {
        uint x = base + get_local_id(0);
        uint value = x < width ? picture[row * width + x] : 0;
        uint sum = carry + work_group_scan_inclusive_add(value);
        if (x < width) sums[row * width + x] = sum;
        carry = work_group_broadcast(sum, get_local_size(0) - 1);
        most = max(most, value);
    }
    most = work_group_reduce_max(most);
    if (get_local_id(0) == 0) brightest[row] = most;
}""")
def integral_rows(t: Trial) -> None:
    t.options = "-cl-std=CL3.0"
    rows, width = t.size(small=8, cpu=2160, gpu=40_000), t.size(small=300, cpu=1900, gpu=1900)
    a = t.ints(rows, width, high=256, dtype=u8) >> t.ints(rows, 1, high=6, dtype=u8)
    sums, brightest = t.output(a.size, u32), t.output(rows, u32)
    t.launch("row_sums", (rows * 128,), (128,), sums, brightest, t.upload(a), u32(width))
    t.expect(sums, a.cumsum(1, dtype=u32))
    t.expect(brightest, a.max(1).astype(u32))


@workload("atomic", """
__kernel void colour_cube(__global unsigned int *bins, __global const uchar4 *pixels, const unsigned int count) {
    unsigned int gid = get_group_id(0) * get_local_size(0) + get_local_id(0);
    if (gid >= count) return;
    uchar4 p = pixels[gid];
    if (p.w < 16) return;
    atomic_inc(&bins[(p.x >> 4) * 256 + (p.y >> 4) * 16 + (p.z >> 4)]);
}""")
def global_histogram(t: Trial) -> None:
    n = t.size(small=5000, cpu=1_000_000, gpu=50_000_000)
    pixels, out = t.ints(n, 4, high=256, dtype=u8), t.output(4096, u32)
    t.clear(out)
    t.launch("colour_cube", (-(-n // 256) * 256,), (256,), out, t.upload(pixels), u32(n))
    shown = pixels[pixels[:, 3] >= 16, :3].astype(i32) >> 4
    t.expect(out, np.bincount(shown @ [256, 16, 1], minlength=4096).astype(u32))


@workload("atomic", """
typedef struct { int area, right, bottom, weight; } Region;
__kernel void measure(__global Region *regions, __global const int *labels, __global const uchar *gray, int width) {
    int x = get_global_id(0), y = get_global_id(1);
    int label = labels[y * width + x];
    if (label != 0) {
        __global Region *region = &regions[label];
        atomic_inc(&region->area);
        atomic_max(&region->right, x);
        atomic_max(&region->bottom, y);
        atomic_add(&region->weight, gray[y * width + x]);
    }
}""")
def region_statistics(t: Trial) -> None:
    n = t.size(small=48, cpu=720, gpu=7200)
    count, patches = (n // 12) ** 2, (n // 12, n // 12)
    labels = (t.ints(*patches, high=count) * (t.floats(*patches) < 0.7)).repeat(12, 0).repeat(12, 1)
    gray, out = t.ints(n, n, high=256, dtype=u8), t.output(4 * count, i32)
    t.clear(out)
    t.launch("measure", (n, n), (16, 16), out, t.upload(labels), t.upload(gray), n)
    want, (y, x) = np.zeros((4, count), i32), labels.nonzero()
    want[0], want[3] = (np.bincount(labels[y, x], weights, count) for weights in (None, gray[y, x]))
    np.maximum.at(want[1], labels[y, x], x.astype(i32))
    np.maximum.at(want[2], labels[y, x], y.astype(i32))
    t.expect(out, want.T)


@workload("atomic", """
__kernel void pair_distances(__global uint *total, __global const int4 *points, const int n, const int bins,
                             __local uint *counts) {
    const int i = get_global_id(0), lid = get_local_id(0), size = get_local_size(0);
    for (int b = lid; b < bins; b += size) counts[b] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i < n) {
        const int4 me = points[i];
        for (int j = i + 1; j < n; j++) {
            int4 d = points[j] - me;
            int bin = (d.x * d.x + d.y * d.y + d.z * d.z) >> 12;
            if (bin < bins) atomic_inc(&counts[bin]);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int b = lid; b < bins; b += size)
        if (counts[b] > 0) atomic_add(&total[b], counts[b]);
}""")
def pair_correlation(t: Trial) -> None:
    n = t.size(small=200, cpu=3000, gpu=30_000)
    points, out, want = t.ints(n, 4, high=1024), t.output(100, u32), np.zeros(1024, np.int64)
    t.clear(out)
    t.launch("pair_distances", (-(-n // 64) * 64,), (64,), out, t.upload(points), n, 100, cl.LocalMemory(400))
    axes = points.T[:3].copy()
    for i in range(n - 1):
        want += np.bincount(((axes[:, i + 1:] - axes[:, i, None]) ** 2).sum(0) >> 12, minlength=1024)
    t.expect(out, want[:100].astype(u32))
