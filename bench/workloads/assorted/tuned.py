"""Kernels that their authors have tuned for some other device: a GPU, a processor's vectors, or an FPGA."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from trial import Trial, workload

f32, f64, i16, i32, u8, u16, u32 = np.float32, np.float64, np.int16, np.int32, np.uint8, np.uint16, np.uint32


@workload("vectors", """
kernel void similarity(global float *out, global const float *rows, global const float *query, int width) {
    global const float *row = rows + get_global_id(0) * width;
    float8 ab = 0, aa = 0;
    for (int i = 0; i < width / 8; i++) {
        float8 a = vload8(i, row);
        ab = fma(a, vload8(i, query), ab);
        aa = fma(a, a, aa);
    }
    out[get_global_id(0)] = dot(ab.lo + ab.hi, (float4)1) * rsqrt(dot(aa.lo + aa.hi, (float4)1));
}""")
def cosine_search(t: Trial) -> None:
    n, width = t.size(small=64, cpu=6000, gpu=500_000), 384
    rows, query, out = t.floats(n, width, low=-1), t.floats(width), t.output(n)
    t.launch("similarity", (n,), None, out, t.upload(rows), t.upload(query), width)
    t.expect(out, rows @ query / np.linalg.norm(rows, axis=1))


@workload("vectors", """
kernel void polynomial(global float16 *out, global const float16 *in, constant float *c, int degree, int each) {
    for (size_t i = get_global_id(0) * each, end = i + each; i < end; i++) {
        float16 x = in[i], y = c[0];
        for (int k = 1; k <= degree; k++) y = mad(y, x, c[k]);
        out[i] = select(y, -y, x < 0);
    }
}""")
def wide_chunks(t: Trial) -> None:
    each = t.size(small=8, cpu=4096, gpu=1 << 16)
    a, c, out = t.floats(16 * 16 * each, low=-1), t.floats(9), t.output(16 * 16 * each)
    t.launch("polynomial", (16,), (1,), out, t.upload(a), t.upload(c), 8, each)
    t.expect(out, np.where(a < 0, f32(-1), f32(1)) * np.polyval(c, a))


@workload("vectors", """
kernel void smooth(global uchar *out, global const uchar *in, int pitch) {
    const int at = get_global_id(1) * pitch + get_global_id(0) * 8;
    ushort8 sum = 8;
    for (int j = 0; j < 3; j++) {
        uchar16 v = vload16(0, in + at + j * pitch);
        ushort8 row = convert_ushort8(v.lo) + convert_ushort8(v.s12345678) * (ushort)2 + convert_ushort8(v.s23456789);
        sum += j == 1 ? row + row : row;
    }
    vstore8(convert_uchar8_sat(sum >> (ushort)4), 0, out + at);
}""")
def sliding_bytes(t: Trial) -> None:
    w, h = t.size(small=64, cpu=1920, gpu=7680), t.size(small=16, cpu=1080, gpu=8000)
    a, out = t.ints(h + 2, w + 16, high=256, dtype=u8), t.output(h * (w + 16), u8)
    t.launch("smooth", (w // 8, h), None, out, t.upload(a), w + 16)
    want = 8 + sum(a[j:j + h, i:i + w] * u16((1 + j % 2) * (1 + i % 2)) for j, i in np.ndindex(3, 3))
    t.expect(out, np.asarray(want >> 4, u8), view=lambda got: got.reshape(h, -1)[:, :w])


@workload("vectors", """
kernel void skin(global float4 *out, global const float4 *vertices, global const uchar4 *joints,
                 global const float4 *weights, constant float16 *bones) {
    const int i = get_global_id(0);
    const uchar4 j = joints[i];
    const float4 w = weights[i], v = vertices[i];
    const float16 m = bones[j.x] * w.x + bones[j.y] * w.y + bones[j.z] * w.z + bones[j.w] * w.w;
    out[i] = m.s0123 * v.x + m.s4567 * v.y + m.s89ab * v.z + m.scdef;
}""")
def vertex_skinning(t: Trial) -> None:
    n = t.size(small=256, cpu=200_000, gpu=8_000_000)
    (v, w), joints, bones = t.floats(2, n, 4), t.ints(n, 4, high=60, dtype=u8), t.floats(60, 4, 4)
    out, at, v[:, 3] = t.output(4 * n), t.sample(n), 1
    t.launch("skin", (n,), None, out, *map(t.upload, (v, joints, w, bones)))
    t.expect(out, np.einsum("nk,nkrc,nr->nc", w[at], bones[joints[at]], v[at]), at=at)


@workload("task", """
#define TAPS 24
__attribute__((reqd_work_group_size(1, 1, 1)))
kernel void filter(global int *restrict out, global const int *restrict in, global const int *restrict taps, int n) {
    int delay[TAPS] = {0};
    for (int i = 0; i < n; i++) {
        int sum = 0;
        #pragma unroll
        for (int k = TAPS - 1; k > 0; k--) delay[k] = delay[k - 1];
        delay[0] = in[i];
        #pragma unroll
        for (int k = 0; k < TAPS; k++) sum += delay[k] * taps[k];
        out[i] = sum;
    }
}""")
def shift_register(t: Trial) -> None:
    n = t.size(small=256, cpu=200_000, gpu=20_000)
    a, taps, out = t.ints(n, high=1000), t.ints(24, high=1000), t.output(n, i32)
    t.launch("filter", (1,), (1,), out, t.upload(a), t.upload(taps), n)
    t.expect(out, np.convolve(a, taps)[:n])


@workload("task", """
kernel void product(global float *C, global const float *A, global const float *B, const int n) {
    const int i = get_global_id(0);
    float row[512];
    for (int k = 0; k < n; k++) row[k] = A[i * n + k];
    for (int j = 0; j < n; j++) {
        float sum = 0.0f;
        for (int k = 0; k < n; k++) sum += row[k] * B[k * n + j];
        C[i * n + j] = sum;
    }
}""")
def private_row_product(t: Trial) -> None:
    n = t.size(small=32, cpu=320, gpu=512)
    (a, b), out = t.floats(2, n, n), t.output(n * n)
    t.launch("product", (n,), (n // 16,), out, t.upload(a), t.upload(b), n)
    t.expect(out, a @ b)


@workload("groups", """
kernel void cost(global uint *out, global const short *residuals, int width) {
    local int block[4][4];
    local uint total;
    const int x = get_local_id(0), y = get_local_id(1);
    int v = residuals[get_global_id(1) * width + get_global_id(0)];
    if (x + y == 0) total = 0;
    for (int bit = 1; bit < 4; bit *= 2) {
        block[y][x] = v;
        barrier(CLK_LOCAL_MEM_FENCE);
        v = (y & bit ? -1 : 1) * ((x & bit ? -v : v) + block[y][x ^ bit])
          + (x & bit ? -1 : 1) * block[y ^ bit][x] + block[y ^ bit][x ^ bit];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    atomic_add(&total, abs(v));
    barrier(CLK_LOCAL_MEM_FENCE);
    if (x + y == 0) out[get_group_id(1) * get_num_groups(0) + get_group_id(0)] = total;
}""")
def hadamard_blocks(t: Trial) -> None:
    n = t.size(small=32, cpu=768, gpu=4096)
    a, out = t.ints(n, n, high=200, dtype=i16), t.output(n * n // 16, u32)
    t.launch("cost", (n, n), (4, 4), out, t.upload(a), n)
    h = np.kron([[1, 1], [1, -1]], [[1, 1], [1, -1]])
    t.expect(out, abs(h @ a.reshape(n // 4, 4, n // 4, 4).swapaxes(1, 2) @ h).sum((2, 3)).astype(u32))


@workload("groups", """
kernel void gradient(global double *out, global const double *u, global const double *derivative) {
    local double D[6][6], cube[6][6][6];
    const int i = get_local_id(0), j = get_local_id(1), first = get_group_id(0) * 216;
    D[j][i] = derivative[j * 6 + i];
    for (int k = 0; k < 6; k++) cube[k][j][i] = u[first + k * 36 + j * 6 + i];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < 6; k++) {
        double r = 0, s = 0, t = 0;
        for (int m = 0; m < 6; m++) {
            r += D[i][m] * cube[k][j][m];
            s += D[j][m] * cube[k][m][i];
            t += D[k][m] * cube[m][j][i];
        }
        out[first + k * 36 + j * 6 + i] = r * r + s * s + t * t;
    }
}""")
def spectral_elements(t: Trial) -> None:
    n = t.size(small=4, cpu=2500, gpu=200_000)
    u, d, out, at = t.floats(n, 6, 6, 6, dtype=f64), t.floats(6, 6, dtype=f64), t.output(216 * n, f64), t.sample(n)
    t.launch("gradient", (6 * n, 6), (6, 6), out, t.upload(u), t.upload(d))
    forms = "im,ekjm->ekji", "jm,ekmi->ekji", "km,emji->ekji"
    t.expect(out, np.sum([np.einsum(form, d, u[at]) ** 2 for form in forms], 0), at=at, tol=1e-12)


@workload("groups", """
#define LENGTH 512
kernel void lift(global int *out, global const int *in) {
    local int line[LENGTH + 1], odd[LENGTH / 2];
    const size_t i = get_local_id(0), first = get_group_id(0) * LENGTH;
    event_t copied = async_work_group_copy(line, in + first, LENGTH, 0);
    wait_group_events(1, &copied);
    if (i == 0) line[LENGTH] = line[LENGTH - 2];
    barrier(CLK_LOCAL_MEM_FENCE);
    odd[i] = line[2 * i + 1] - ((line[2 * i] + line[2 * i + 2]) >> 1);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[first + i] = line[2 * i] + ((odd[i ? i - 1 : 0] + odd[i] + 2) >> 2);
    copied = async_work_group_copy(out + first + LENGTH / 2, odd, LENGTH / 2, 0);
    wait_group_events(1, &copied);
}""")
def lifting_wavelet(t: Trial) -> None:
    n = t.size(small=4, cpu=3000, gpu=100_000)
    a, out = t.ints(n, 512, high=4096), t.output(512 * n, i32)
    t.launch("lift", (256 * n,), (256,), out, t.upload(a))
    even = a[:, ::2]
    odd = a[:, 1::2] - (even + np.c_[even[:, 1:], even[:, -1]] >> 1)
    t.expect(out, np.c_[even + (np.c_[odd[:, 0], odd[:, :-1]] + odd + 2 >> 2), odd])


@workload("groups", """
kernel void rows(global float *y, global const int *start, global const int *column, global const float *value,
                 global const float *x) {
    local float partial[128];
    const int me = get_local_id(0), lane = me % 32, row = get_global_id(0) / 32;
    float sum = 0;
    for (int k = start[row] + lane; k < start[row + 1]; k += 32) sum += value[k] * x[column[k]];
    partial[me] = sum;
    for (int step = 16; step; step >>= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane < step) partial[me] += partial[me + step];
    }
    if (lane == 0) y[row] = partial[me];
}""")
def warp_per_row(t: Trial) -> None:
    n = t.size(small=64, cpu=16384, gpu=1 << 19)
    start = np.r_[0, (t.ints(n, high=120) + 1).cumsum()].astype(i32)
    column, value, x, out = t.ints(start[-1], high=n), t.floats(start[-1]), t.floats(n), t.output(n)
    t.launch("rows", (32 * n,), (128,), out, *map(t.upload, (start, column, value, x)))
    t.expect(out, np.add.reduceat(value * x[column], start[:-1]))


@workload("groups", """
kernel void equalise(global uchar *out, global const uchar *in, int width) {
    local uint counts[256];
    local uchar table[256];
    const int me = get_local_id(1) * 16 + get_local_id(0), corner = (get_group_id(1) * width + get_group_id(0)) * 64;
    counts[me] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int y = get_local_id(1); y < 64; y += 16)
        for (int x = get_local_id(0); x < 64; x += 16) atomic_inc(counts + in[corner + y * width + x]);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (me == 0)
        for (uint i = 0, sum = 0; i < 256; i++) table[i] = (sum += counts[i]) * 255 / 4096;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int y = get_local_id(1); y < 64; y += 16)
        for (int x = get_local_id(0); x < 64; x += 16) out[corner + y * width + x] = table[in[corner + y * width + x]];
}""")
def tile_equalisation(t: Trial) -> None:
    tiles = t.size(small=1, cpu=20, gpu=100)
    a, out = t.ints(tiles, 64, tiles, 64, high=256, dtype=u8), t.output(4096 * tiles * tiles, u8)
    t.launch("equalise", (16 * tiles, 16 * tiles), (16, 16), out, t.upload(a), 64 * tiles)
    bins = a + 256 * np.arange(tiles * tiles).reshape(tiles, 1, tiles, 1)
    tables = np.bincount(bins.ravel(), minlength=256 * tiles * tiles).reshape(-1, 256).cumsum(1) * 255 // 4096
    t.expect(out, tables.astype(u8).ravel()[bins])


@workload("groups", """
kernel void moments(global float2 *out, global const float *in, int width) {
    const int row = get_group_id(0) * get_num_sub_groups() + get_sub_group_id();
    for (int r = row; r < get_global_size(0); r += get_num_groups(0) * get_num_sub_groups()) {
        float sum = 0, top = -INFINITY;
        for (int i = get_sub_group_local_id(); i < width; i += get_sub_group_size()) {
            sum += in[r * width + i];
            top = fmax(top, in[r * width + i]);
        }
        const float2 both = (float2)(sub_group_reduce_add(sum), sub_group_reduce_max(top));
        if (get_sub_group_local_id() == 0) out[r] = both;
    }
}""")
def sub_group_rows(t: Trial) -> None:
    n, width, t.options = t.size(small=64, cpu=8192, gpu=1 << 18), 200, "-cl-std=CL3.0"
    a, out = t.floats(n, width), t.output(2 * n)
    t.launch("moments", (n,), (64,), out, t.upload(a), width)
    t.expect(out, np.c_[a.sum(1), a.max(1)])


@workload("groups", """
kernel void convolve(global float *out, global const float *in, global const float *filters, int channels, int n) {
    const int x = get_global_id(0), y = get_global_id(1), f = get_global_id(2);
    float sum = 0;
    for (int c = 0; c < channels; c++)
        for (int j = 0; j < 3; j++)
            for (int i = 0; i < 3; i++)
                if (x + i > 0 && x + i <= n && y + j > 0 && y + j <= n)
                    sum += in[(c * n + y + j - 1) * n + x + i - 1] * filters[((f * channels + c) * 3 + j) * 3 + i];
    out[(f * n + y) * n + x] = max(sum, 0.0f);
}""")
def tiny_feature_maps(t: Trial) -> None:
    channels, n = t.size(small=8, cpu=192, gpu=1024), 7
    a, filters, out = t.floats(channels, n, n), t.floats(channels, channels, 3, 3, low=-1), t.output(channels * n * n)
    t.launch("convolve", (n, n, channels), None, out, t.upload(a), t.upload(filters), channels, n)
    windows = sliding_window_view(np.pad(a, ((0, 0), (1, 1), (1, 1))), (3, 3), (1, 2))
    t.expect(out, np.tensordot(filters, windows, ((1, 2, 3), (0, 3, 4))).clip(0))
