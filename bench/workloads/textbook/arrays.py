"""Element-wise kernels, stencils and dense linear algebra."""

import numpy as np
import pyopencl as cl

from trial import Trial, workload

f32, f64, i16, i32, i64, u8, u32 = np.float32, np.float64, np.int16, np.int32, np.int64, np.uint8, np.uint32


@workload("stream", """
__kernel void add_bias(__global float *out, __global const float *in, __global const float *bias,
                       const unsigned int rows, const unsigned int cols) {
    const unsigned int row = get_global_id(0);
    const unsigned int col = get_global_id(1);
    if (row >= rows || col >= cols) return;
    float v = in[row * cols + col] + bias[col];
    out[row * cols + col] = v > 0.0f ? v : 0.125f * v;
}""")
def bias_rows_first(t: Trial) -> None:
    rows, cols = t.size(small=45, cpu=4001, gpu=100_001), t.size(small=70, cpu=1000, gpu=1000)
    a, bias, out = t.floats(rows, cols, low=-1), t.floats(cols, low=-1), t.output(rows * cols)
    grid = -(-rows // 8) * 8, -(-cols // 8) * 8
    t.launch("add_bias", grid, (8, 8), out, t.upload(a), t.upload(bias), u32(rows), u32(cols))
    t.expect(out, np.maximum(a + bias, (a + bias) / 8), tol=1e-6)


@workload("stream", """
__kernel void chunk_stats(__global long *energy, __global int *peak, __global const short *samples, ulong n) {
    size_t id = get_global_id(0);
    size_t chunk = (n + get_global_size(0) - 1) / get_global_size(0);
    size_t begin = id * chunk, end = min(begin + chunk, (size_t)n);
    long sum = 0;
    int loudest = 0;
    for (size_t i = begin; i < end; ++i) {
        int s = samples[i];
        sum += s * s;
        if (s < 0) s = -s;
        if (s > loudest) loudest = s;
    }
    energy[id] = sum;
    peak[id] = loudest;
}""")
def chunk_per_core(t: Trial) -> None:
    n, items = t.size(small=5003, cpu=16_000_003, gpu=100_000_003), t.size(small=8, cpu=8, gpu=4096)
    samples = t.rng.integers(-32767, 32768, n, dtype=i16)
    energy, peak = t.output(items, i64), t.output(items, i32)
    t.launch("chunk_stats", (items,), (1,), energy, peak, t.upload(samples), np.uint64(n))
    chunks = np.pad(samples, (0, -n % items)).reshape(items, -1)
    t.expect(energy, np.square(chunks, dtype=i32).sum(1, dtype=i64))
    t.expect(peak, np.abs(chunks).max(1).astype(i32))


@workload("stream", """
typedef struct { float real, imag; } cfloat;
inline cfloat cfloat_new(float real, float imag) { cfloat c; c.real = real; c.imag = imag; return c; }
inline cfloat cfloat_add(cfloat a, cfloat b) { return cfloat_new(a.real + b.real, a.imag + b.imag); }
inline cfloat cfloat_mul(cfloat a, cfloat b) {
    return cfloat_new(a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real);
}
__kernel void axpy(__global char *z_base, long z_offset, cfloat a, __global char *x_base, long x_offset,
                   __global char *y_base, long y_offset, long n) {
    __global cfloat *z = (__global cfloat *)(z_base + z_offset);
    __global cfloat *x = (__global cfloat *)(x_base + x_offset);
    __global cfloat *y = (__global cfloat *)(y_base + y_offset);
    int lid = get_local_id(0), stride = get_global_size(0), first = get_local_size(0) * get_group_id(0);
    for (long i = first + lid; i < n; i += stride) z[i] = cfloat_add(cfloat_mul(a, x[i]), y[i]);
}""")
def complex_axpy(t: Trial) -> None:
    n, groups = t.size(small=3000, cpu=3_000_000, gpu=50_000_000), t.size(small=4, cpu=64, gpu=4096)
    x, y = (t.floats(2 * n + 2).view(np.complex64) for _ in range(2))
    a, out = np.complex64(0.5 - 2j), t.output(2 * n)
    t.launch("axpy", (groups * 128,), (128,), out, i64(0), a, t.upload(x), i64(8), t.upload(y), i64(0), i64(n))
    t.expect(out, (a * x[1:] + y[:-1]).view(f32), tol=1e-6)


@workload("stencil", """
__kernel void update_h(__global float *hx, __global float *hy, __global const float *ez, int nx, int ny) {
    int j = get_global_id(0), i = get_global_id(1);
    if (i < nx && j < ny) {
        hx[i * ny + j] = j < ny - 1 ? ez[i * ny + j] - ez[i * ny + (j + 1)] : 0;
        hy[i * ny + j] = i < nx - 1 ? ez[(i + 1) * ny + j] - ez[i * ny + j] : 0;
    }
}
__kernel void update_e(__global float *next, __global const float *ez, __global const float *hx,
                       __global const float *hy, int nx, int ny) {
    int j = get_global_id(0), i = get_global_id(1);
    if (i < nx && j < ny) {
        if (i == 0 || j == 0)
            next[i * ny + j] = 0;
        else
            next[i * ny + j] = ez[i * ny + j] + 0.2 * (hy[i * ny + j] - hy[(i - 1) * ny + j]
                                                       - hx[i * ny + j] + hx[i * ny + (j - 1)]);
    }
}""")
def staggered_fields(t: Trial) -> None:
    n = t.size(small=50, cpu=1000, gpu=5000)
    ez, hx, hy, pair = t.floats(n, n), t.output(n * n), t.output(n * n), [t.output(n * n), t.output(n * n)]
    source, grid = t.upload(ez), (-(-n // 32) * 32, -(-n // 8) * 8)
    for step in range(5):
        t.launch("update_h", grid, (32, 8), hx, hy, source, n, n)
        t.launch("update_e", grid, (32, 8), pair[step % 2], source, hx, hy, n, n)
        source, p = pair[step % 2], np.pad(ez, 1, "edge")
        ez = ez + (p[:-2, 1:-1] + p[2:, 1:-1] + p[1:-1, :-2] + p[1:-1, 2:] - 4 * ez) / 5
        ez[0] = ez[:, 0] = 0
    t.expect(source, ez)


@workload("stencil", """
#define AT(x, y, z) (((z) * n + (y)) * n + (x))
__kernel void curl(__global float4 *out, __global const float4 *v, const int n, const float scale) {
    const int x = get_group_id(0) * get_local_size(0) + get_local_id(0);
    const int y = get_group_id(1) * get_local_size(1) + get_local_id(1);
    const int z = get_group_id(2) * get_local_size(2) + get_local_id(2);
    float4 dx = v[AT((x + 1) % n, y, z)] - v[AT((x + n - 1) % n, y, z)];
    float4 dy = v[AT(x, (y + 1) % n, z)] - v[AT(x, (y + n - 1) % n, z)];
    float4 dz = v[AT(x, y, (z + 1) % n)] - v[AT(x, y, (z + n - 1) % n)];
    float3 w = scale * (float3)(dy.z - dz.y, dz.x - dx.z, dx.y - dy.x);
    out[AT(x, y, z)] = (float4)(w, length(w));
}""")
def periodic_curl(t: Trial) -> None:
    n = t.size(small=12, cpu=108, gpu=320)
    v, out = t.floats(n, n, n, 4), t.output(4 * n ** 3)
    t.launch("curl", (n, n, n), (4, 4, 4), out, t.upload(v), n, 0.5)
    dz, dy, dx = ((np.roll(v, -1, axis) - np.roll(v, 1, axis)) / 2 for axis in range(3))
    w = [dy[..., 2] - dz[..., 1], dz[..., 0] - dx[..., 2], dx[..., 1] - dy[..., 0]]
    t.expect(out, np.stack([*w, np.sqrt(sum(c * c for c in w))], -1))


@workload("stencil", """
#define RADIUS 2
#define ROWS_PER_ITEM 4
__kernel void erode(__global uchar *dst, int dst_step, __global const uchar *src, int src_step, int rows, int cols) {
    int x = get_global_id(0), top = get_global_id(1) * ROWS_PER_ITEM;
    if (x < cols)
        for (int y = top, bottom = min(rows, top + ROWS_PER_ITEM); y < bottom; ++y) {
            uchar4 least = (uchar4)(255);
            for (int dy = -RADIUS; dy <= RADIUS; ++dy)
                for (int dx = -RADIUS; dx <= RADIUS; ++dx) {
                    int sx = x + dx, sy = y + dy;
                    if (sx >= 0 && sx < cols && sy >= 0 && sy < rows)
                        least = min(least, vload4(0, src + mad24(sy, src_step, sx * 4)));
                }
            vstore4(least, 0, dst + mad24(y, dst_step, x * 4));
        }
}""")
def erode_rgba(t: Trial) -> None:
    rows, cols = t.size(small=30, cpu=718, gpu=4318), t.size(small=50, cpu=1000, gpu=7680)
    a, out = t.ints(rows, cols, 4, high=256, dtype=u8), t.output(rows * cols * 4, u8)
    t.launch("erode", (cols, -(-rows // 4)), None, out, 4 * cols, t.upload(a), 4 * cols, rows, cols)
    p, want = np.pad(a, ((2, 2), (2, 2), (0, 0)), constant_values=255), a
    for j, i in np.ndindex(5, 5):
        want = np.minimum(want, p[j:j + rows, i:i + cols])
    t.expect(out, want)


@workload("dense", """
typedef float DATA_TYPE;
__kernel void syrk(__global DATA_TYPE *c, __global DATA_TYPE *a, DATA_TYPE alpha, int n, int m) {
    int j = get_global_id(0), i = get_global_id(1);
    if (i < n && j <= i) {
        for (int k = 0; k < m; k++) c[i * n + j] += alpha * a[i * m + k] * a[j * m + k];
    }
}""")
def syrk_in_place(t: Trial) -> None:
    n, m = t.size(small=64, cpu=384, gpu=4096), t.size(small=30, cpu=250, gpu=1000)
    a, out = t.floats(n, m), t.output(n * n)
    t.clear(out)
    t.launch("syrk", (n, n), (32, 8), out, t.upload(a), 1.5, n, m)
    t.expect(out, np.tril(1.5 * a @ a.T))


@workload("dense", """
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
__kernel void column_scores(__global double *score, __global const double *data, const uint rows, const uint cols) {
    size_t j = get_global_id(0);
    if (j >= cols) return;
    double mean = 0.0, variance = 0.0;
    for (size_t i = 0; i < rows; i++) mean += data[i * cols + j];
    mean /= rows;
    for (size_t i = 0; i < rows; i++) variance += (data[i * cols + j] - mean) * (data[i * cols + j] - mean);
    double deviation = sqrt(variance / rows);
    for (size_t i = 0; i < rows; i++) score[i * cols + j] = (data[i * cols + j] - mean) / deviation;
}""")
def standardise_columns(t: Trial) -> None:
    rows, cols = t.size(small=40, cpu=1000, gpu=1000), t.size(small=100, cpu=2000, gpu=100_000)
    a, out = t.floats(rows, cols, dtype=f64), t.output(rows * cols, f64)
    t.launch("column_scores", (-(-cols // 64) * 64,), (64,), out, t.upload(a), u32(rows), u32(cols))
    t.expect(out, (a - a.mean(0)) / a.std(0), tol=1e-11)


@workload("dense", """
#define TILE 32
#define DEPTH 16
#define WORK 4
#define SIDE (TILE / WORK)
inline void stage(__local float *tile, const __global float *restrict from, const int ld, const int tid) {
    #pragma unroll
    for (int i = 0; i < TILE * DEPTH / (SIDE * SIDE); i++) {
        const int id = i * SIDE * SIDE + tid;
        tile[id] = from[(id / TILE) * ld + id % TILE];
    }
}
__kernel __attribute__((reqd_work_group_size(SIDE, SIDE, 1)))
void gemm_tn(__global float *c, const __global float *restrict a, const __global float *restrict b, const int n,
             __local float *a_tile, __local float *b_tile) {
    const int tx = get_local_id(0), ty = get_local_id(1);
    const int col = get_group_id(0) * TILE, row = get_group_id(1) * TILE;
    float acc[WORK][WORK] = {{0.0f}}, b_reg[WORK];
    for (int base = 0; base < n; base += DEPTH) {
        stage(a_tile, a + base * n + row, n, ty * SIDE + tx);
        stage(b_tile, b + base * n + col, n, ty * SIDE + tx);
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < DEPTH; k++) {
            #pragma unroll
            for (int j = 0; j < WORK; j++) b_reg[j] = b_tile[k * TILE + tx + j * SIDE];
            #pragma unroll
            for (int i = 0; i < WORK; i++) {
                const float a_reg = a_tile[k * TILE + ty + i * SIDE];
                #pragma unroll
                for (int j = 0; j < WORK; j++) acc[i][j] = mad(a_reg, b_reg[j], acc[i][j]);
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int i = 0; i < WORK; i++)
        for (int j = 0; j < WORK; j++) c[(row + ty + i * SIDE) * n + col + tx + j * SIDE] = acc[i][j];
}""")
def gemm_register_blocks(t: Trial) -> None:
    n = t.size(small=64, cpu=512, gpu=4096)
    a, b, out = t.floats(n, n), t.floats(n, n), t.output(n * n)
    tiles = cl.LocalMemory(2048), cl.LocalMemory(2048)
    t.launch("gemm_tn", (n // 4, n // 4), (8, 8), out, t.upload(a), t.upload(b), n, *tiles)
    at = t.sample(n, 64)
    t.expect(out, a.T[at] @ b, at=at)
