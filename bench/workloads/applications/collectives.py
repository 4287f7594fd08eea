"""Sorts, scans, reductions, and sparse and graph kernels."""

import numpy as np
import pyopencl as cl
from scipy.sparse import csr_array
from scipy.sparse.csgraph import shortest_path

from trial import Trial, workload

f32, f64, i32, u32 = np.float32, np.float64, np.int32, np.uint32


@workload("sort", """
#define RUN 64
kernel void count_digits(global uint *counts, global const uint *keys, uint shift) {
    uint id = get_global_id(0), own[16] = {0};
    for (uint i = 0; i < RUN; i++) own[keys[id * RUN + i] >> shift & 15]++;
    for (uint digit = 0; digit < 16; digit++) counts[digit * get_global_size(0) + id] = own[digit];
}
kernel void place(global uint *out, global const uint *keys, global const uint *starts, uint shift) {
    uint id = get_global_id(0), next[16];
    for (uint digit = 0; digit < 16; digit++) next[digit] = starts[digit * get_global_size(0) + id];
    for (uint i = 0; i < RUN; i++) {
        uint key = keys[id * RUN + i];
        out[next[key >> shift & 15]++] = key;
    }
}""")
def radix_pass(t: Trial) -> None:
    items = t.size(small=64, cpu=1 << 15, gpu=1 << 20)
    keys = t.ints(items * 64, high=1 << 32, dtype=u32)
    digits = (keys >> 8 & 15).astype(np.uint8)
    want = np.bincount(digits.astype(i32) * items + np.arange(keys.size) // 64, minlength=16 * items).astype(u32)
    source, counts, out = t.upload(keys), t.output(16 * items, u32), t.output(keys.size, u32)
    t.launch("count_digits", (items,), (64,), counts, source, u32(8))
    t.launch("place", (items,), (64,), out, source, t.upload(want.cumsum(dtype=u32) - want), u32(8))
    t.expect(counts, want)
    t.expect(out, keys[digits.argsort(kind="stable")])


@workload("sort", """
kernel void merge(global float *out, global const float *in, uint run) {
    uint i = get_global_id(0), start = i & ~(2 * run - 1), in_second = (i & run) != 0;
    global const float *other = in + start + (in_second ? 0 : run);
    float key = in[i];
    uint low = 0, high = run;
    while (low < high) {
        uint middle = (low + high) / 2;
        if (other[middle] < key || (in_second && other[middle] == key)) low = middle + 1;
        else high = middle;
    }
    out[start + (i & (run - 1)) + low] = key;
}""")
def merge_by_rank(t: Trial) -> None:
    n = t.size(small=1024, cpu=1 << 20, gpu=1 << 25)
    a, out = np.sort(t.floats(n // 512, 512), 1), t.output(n)
    t.launch("merge", (n,), (128,), out, t.upload(a), u32(512))
    t.expect(out, np.sort(a.reshape(-1, 1024), 1), tol=0)


@workload("scan", """
__kernel void exclusive(__global uint *out, __global const uint *in, __local uint *tree, const uint n) {
    const uint id = get_local_id(0), base = get_group_id(0) * n;
    tree[2 * id] = in[base + 2 * id];
    tree[2 * id + 1] = in[base + 2 * id + 1];
    uint stride = 1;
    for (uint active = n >> 1; active > 0; active >>= 1, stride <<= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id < active) tree[stride * (2 * id + 2) - 1] += tree[stride * (2 * id + 1) - 1];
    }
    if (id == 0) tree[n - 1] = 0;
    for (uint active = 1; active < n; active <<= 1) {
        stride >>= 1;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id < active) {
            uint left = stride * (2 * id + 1) - 1, right = left + stride, carried = tree[left];
            tree[left] = tree[right];
            tree[right] += carried;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[base + 2 * id] = tree[2 * id];
    out[base + 2 * id + 1] = tree[2 * id + 1];
}""")
def up_down_scan(t: Trial) -> None:
    groups = t.size(small=8, cpu=1 << 12, gpu=1 << 17)
    a, out = t.ints(groups, 512, high=1000, dtype=u32), t.output(groups * 512, u32)
    t.launch("exclusive", (groups * 256,), (256,), out, t.upload(a), cl.LocalMemory(2048), u32(512))
    t.expect(out, a.cumsum(1, dtype=u32) - a)


@workload("scan", """
kernel void keep_large(global int *kept, global int *count, global const int *in, int least) {
    local int in_group, base;
    if (get_local_id(0) == 0) in_group = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    int value = in[get_global_id(0)], place = value >= least ? atomic_inc(&in_group) : -1;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) base = atomic_add(count, in_group);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (place >= 0) kept[base + place] = value;
}""")
def compaction(t: Trial) -> None:
    n = t.size(small=4096, cpu=1 << 22, gpu=1 << 26)
    a = t.ints(n, high=1000)
    want = np.sort(a[a >= 700])
    kept, count = t.output(want.size, i32), t.output(1, i32)
    t.clear(count)
    t.launch("keep_large", (n,), (256,), kept, count, t.upload(a), 700)
    t.expect(kept, want, view=np.sort)


@workload("reduce", """
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
kernel void partial_dots(global double *out, global const double *a, global const double *b, local double *sums,
                         int n) {
    size_t lid = get_local_id(0);
    double sum = 0.0;
    for (size_t i = get_global_id(0); i < n; i += get_global_size(0)) sum += a[i] * b[i];
    sums[lid] = sum;
    for (size_t offset = get_local_size(0) / 2; offset > 0; offset /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lid < offset) sums[lid] += sums[lid + offset];
    }
    if (lid == 0) out[get_group_id(0)] = sums[0];
}""")
def grid_stride_dot(t: Trial) -> None:
    n, groups = t.size(small=5000, cpu=4_000_000, gpu=100_000_000), t.size(small=4, cpu=64, gpu=1024)
    a, b, out = t.floats(n, dtype=f64), t.floats(n, dtype=f64), t.output(groups, f64)
    t.launch("partial_dots", (groups * 256,), (256,), out, t.upload(a), t.upload(b), cl.LocalMemory(2048), n)
    t.expect(out, np.array([a @ b]), tol=1e-12, view=lambda sums: sums.sum(keepdims=True))


@workload("reduce", """
#define GROUP 64
float across_group(float x, local float *shared, bool maximum) {
    int lid = get_local_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    shared[lid] = x;
    for (int s = GROUP / 2; s > 0; s >>= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lid < s) shared[lid] = maximum ? fmax(shared[lid], shared[lid + s]) : shared[lid] + shared[lid + s];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    return shared[0];
}
kernel void softmax(global float *out, global const float *in, int columns) {
    local float shared[GROUP];
    in += get_group_id(0) * columns;
    out += get_group_id(0) * columns;
    float top = -INFINITY, sum = 0;
    for (int i = get_local_id(0); i < columns; i += GROUP) top = fmax(top, in[i]);
    top = across_group(top, shared, true);
    for (int i = get_local_id(0); i < columns; i += GROUP) sum += out[i] = exp(in[i] - top);
    sum = across_group(sum, shared, false);
    for (int i = get_local_id(0); i < columns; i += GROUP) out[i] /= sum;
}""")
def softmax_rows(t: Trial) -> None:
    rows = t.size(small=4, cpu=4096, gpu=1 << 17)
    a, out = t.floats(rows, 1000, low=-5, high=5), t.output(rows * 1000)
    t.launch("softmax", (rows * 64,), (64,), out, t.upload(a), 1000)
    at = t.sample(rows, 64)
    t.expect(out, np.exp(a[at]) / np.exp(a[at]).sum(1, keepdims=True), at=at)


@workload("reduce", """
kernel void sum_by_key(global int *totals, global const int *keys, global const int *values) {
    local int key[128], sum[128];
    int lid = get_local_id(0);
    key[lid] = keys[get_global_id(0)];
    sum[lid] = values[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = 1; step < 128; step *= 2) {
        int earlier = lid >= step && key[lid - step] == key[lid] ? sum[lid - step] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        sum[lid] += earlier;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (lid == 127 || key[lid + 1] != key[lid]) atomic_add(totals + key[lid], sum[lid]);
}""")
def segmented_sum(t: Trial) -> None:
    n = t.size(small=2048, cpu=1 << 21, gpu=1 << 26)
    keys, values, out = np.sort(t.ints(n, high=n // 32)), t.ints(n, high=100), t.output(n // 32, i32)
    t.clear(out)
    t.launch("sum_by_key", (n,), (128,), out, t.upload(keys), t.upload(values))
    t.expect(out, np.bincount(keys, values, n // 32).astype(i32))


@workload("sparse", """
kernel void ell(global float *restrict y, global const float *restrict values, global const int *restrict columns,
                global const float *restrict x, const int rows, const int width) {
    const int row = get_global_id(0);
    if (row < rows) {
        float sum = 0.0f;
        for (int k = 0; k < width; k++) {
            const int column = columns[k * rows + row];
            if (column != -1) sum += values[k * rows + row] * x[column];
        }
        y[row] = sum;
    }
}""")
def spmv_ell(t: Trial) -> None:
    n = t.size(small=250, cpu=200_000, gpu=4_000_000)
    columns = ((np.arange(n) + t.ints(16, n, high=2000)) % n).astype(i32)
    columns[np.arange(16)[:, None] > t.ints(n, high=12) + 4] = -1
    values, x, out = t.floats(16, n), t.floats(n), t.output(n)
    t.launch("ell", (-(-n // 128) * 128,), (128,), out, *map(t.upload, (values, columns, x)), n, 16)
    t.expect(out, (values * x[columns] * (columns >= 0)).sum(0))


@workload("sparse", """
kernel void start(global int *depth) { depth[get_global_id(0)] = get_global_id(0) == 0 ? 0 : -1; }
kernel void expand(global int *depth, global const int *first_edge, global const int *target, int level) {
    int node = get_global_id(0);
    if (depth[node] != level) return;
    for (int edge = first_edge[node]; edge < first_edge[node + 1]; edge++) {
        int next = target[edge];
        if (depth[next] < 0) depth[next] = level + 1;
    }
}""")
def breadth_first(t: Trial) -> None:
    n = t.size(small=512, cpu=1 << 18, gpu=1 << 22)
    first = np.r_[0, (t.ints(n, high=12) + 2).cumsum()].astype(i32)
    target, depth = t.ints(int(first[-1]), high=n), t.output(n, i32)
    edges = t.upload(first), t.upload(target)
    distance = shortest_path(csr_array((np.ones(target.size), target, first), (n, n)), unweighted=True, indices=0)
    want = np.where(np.isinf(distance), -1, distance).astype(i32)
    t.launch("start", (n,), None, depth)
    for level in range(want.max()):
        t.launch("expand", (n,), (256,), depth, *edges, level)
    t.expect(depth, want)


@workload("sparse", """
kernel void copy(global uint *to, global const uint *from) { to[get_global_id(0)] = from[get_global_id(0)]; }
kernel void through(global uint *distance, const uint n, const uint k) {
    uint x = get_global_id(0), y = get_global_id(1);
    uint detour = distance[y * n + k] + distance[k * n + x];
    if (detour < distance[y * n + x]) distance[y * n + x] = detour;
}""")
def all_pairs_paths(t: Trial) -> None:
    n, steps = t.size(small=32, cpu=512, gpu=4096), t.size(small=8, cpu=64, gpu=64)
    want, out = t.ints(n, n, high=200, dtype=u32) + u32(1), t.output(n * n, u32)
    t.launch("copy", (n * n,), None, out, t.upload(want))
    for k in range(steps):
        t.launch("through", (n, n), (16, 16), out, u32(n), u32(k))
        want = np.minimum(want, want[:, k, None] + want[k])
    t.expect(out, want)
