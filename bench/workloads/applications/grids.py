"""Stencils, convolutions and transforms."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from trial import Trial, workload

f32, f64, u8 = np.float32, np.float64, np.uint8


@workload("stencil", """
#define AT(x, y, z) (((z) * ny + (y)) * nx + (x))
__kernel void diffuse(__global float *next, __global const float *now, const float rate,
                      const int nx, const int ny, const int nz) {
    const int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    if (x >= nx || y >= ny || z >= nz) return;
    const float centre = now[AT(x, y, z)];
    if (x == 0 || y == 0 || z == 0 || x == nx - 1 || y == ny - 1 || z == nz - 1) {
        next[AT(x, y, z)] = centre;
        return;
    }
    float around = now[AT(x - 1, y, z)] + now[AT(x + 1, y, z)] + now[AT(x, y - 1, z)] + now[AT(x, y + 1, z)]
                 + now[AT(x, y, z - 1)] + now[AT(x, y, z + 1)];
    next[AT(x, y, z)] = centre + rate * (around - 6.0f * centre);
}""")
def heat_3d(t: Trial) -> None:
    n = t.size(small=20, cpu=188, gpu=508)
    a, out = t.floats(n, n, n), t.output(n ** 3)
    t.launch("diffuse", (n + 4, n + 4, n), (8, 8, 4), out, t.upload(a), 0.1, n, n, n)
    around = sum(np.roll(a, shift, axis) for shift in (-1, 1) for axis in range(3))
    want, inner = a.copy(), (slice(1, -1),) * 3
    want[inner] += (f32(0.1) * (around - 6 * a))[inner]
    t.expect(out, want)


@workload("stencil", """
#define R 4
#define TILE 16
__constant float coefficient[R + 1] = {-2.8472222f, 1.6f, -0.2f, 0.0253968f, -0.0017857f};
__kernel __attribute__((reqd_work_group_size(TILE, TILE, 1)))
void laplacian(__global float *out, __global const float *in, int n) {
    __local float tile[TILE + 2 * R][TILE + 2 * R];
    int lx = get_local_id(0), ly = get_local_id(1), pitch = n + 2 * R;
    int x0 = get_group_id(0) * TILE, y0 = get_group_id(1) * TILE;
    for (int y = ly; y < TILE + 2 * R; y += TILE)
        for (int x = lx; x < TILE + 2 * R; x += TILE) tile[y][x] = in[(y0 + y) * pitch + x0 + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    float sum = 2 * coefficient[0] * tile[ly + R][lx + R];
    #pragma unroll
    for (int i = 1; i <= R; i++)
        sum += coefficient[i] * (tile[ly + R][lx + R - i] + tile[ly + R][lx + R + i]
                               + tile[ly + R - i][lx + R] + tile[ly + R + i][lx + R]);
    out[(y0 + ly) * n + x0 + lx] = sum;
}""")
def halo_tile(t: Trial) -> None:
    n = t.size(small=64, cpu=2048, gpu=8192)
    a, out = t.floats(n + 8, n + 8), t.output(n * n)
    t.launch("laplacian", (n, n), (16, 16), out, t.upload(a), n)
    half = [-2.8472222, 1.6, -0.2, 0.0253968, -0.0017857]
    at = t.sample(n, 32)
    window, weights = sliding_window_view(a, (9, 9))[at], np.array(half[:0:-1] + half)
    t.expect(out, (window[..., 4, :] @ weights + window[..., 4] @ weights).astype(f32), at=at)


@workload("stencil", """
constant int ex[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1};
constant int ey[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
constant float weight[9] = {4.f / 9, 1.f / 9, 1.f / 9, 1.f / 9, 1.f / 9, 1.f / 36, 1.f / 36, 1.f / 36, 1.f / 36};
kernel void stream_and_collide(global float *next, global const float *now, float omega, int n) {
    int x = get_global_id(0), y = get_global_id(1);
    float f[9], density = 0, ux = 0, uy = 0;
    for (int q = 0; q < 9; q++) {
        f[q] = now[(q * n + (y - ey[q] + n) % n) * n + (x - ex[q] + n) % n];
        density += f[q];
        ux += f[q] * ex[q];
        uy += f[q] * ey[q];
    }
    ux /= density;
    uy /= density;
    for (int q = 0; q < 9; q++) {
        float along = 3 * (ex[q] * ux + ey[q] * uy);
        float balanced = weight[q] * density * (1 + along + 0.5f * along * along - 1.5f * (ux * ux + uy * uy));
        next[(q * n + y) * n + x] = mix(f[q], balanced, omega);
    }
}""")
def lattice_boltzmann(t: Trial) -> None:
    n = t.size(small=32, cpu=800, gpu=4000)
    now, out = t.floats(9, n, n, low=0.5), t.output(9 * n * n)
    t.launch("stream_and_collide", (n, n), None, out, t.upload(now), 0.8, n)
    ex, ey = np.array([[0, 1, 0, -1, 0, 1, -1, -1, 1], [0, 0, 1, 0, -1, 1, 1, -1, -1]], f32)[..., None, None]
    f = np.stack([np.roll(now[q], (int(ey[q, 0, 0]), int(ex[q, 0, 0])), (0, 1)) for q in range(9)])
    density = f.sum(0)
    ux, uy = (f * ex).sum(0) / density, (f * ey).sum(0) / density
    along, weight = 3 * (ex * ux + ey * uy), np.array([16, 4, 4, 4, 4, 1, 1, 1, 1], f32)[:, None, None] / 36
    t.expect(out, 0.2 * f + 0.8 * weight * density * (1 + along + along ** 2 / 2 - 1.5 * (ux ** 2 + uy ** 2)))


@workload("stencil", """
kernel void step_life(global uchar *next, global const uchar *now, const uint size) {
    const uint x = get_global_id(0), y = get_global_id(1);
    const uint left = x == 0 ? size - 1 : x - 1, right = x == size - 1 ? 0 : x + 1;
    const uint up = y == 0 ? size - 1 : y - 1, down = y == size - 1 ? 0 : y + 1;
    int count = now[up * size + left] + now[up * size + x] + now[up * size + right] + now[y * size + left]
              + now[y * size + right] + now[down * size + left] + now[down * size + x] + now[down * size + right];
    if (now[y * size + x]) next[y * size + x] = count == 2 || count == 3;
    else next[y * size + x] = count == 3;
}""")
def game_of_life(t: Trial) -> None:
    n = t.size(small=64, cpu=2048, gpu=16384)
    a, out = t.ints(n, n, high=2, dtype=u8), t.output(n * n, u8)
    t.launch("step_life", (n, n), (16, 16), out, t.upload(a), np.uint32(n))
    count = sum(np.roll(a, (dy - 1, dx - 1), (0, 1)) for dy, dx in np.ndindex(3, 3)) - a
    t.expect(out, ((count == 3) | (count == 2) & (a == 1)).astype(u8))


@workload("stencil", """
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
kernel void sweep(global double *u, global const double *source, int n, int colour, double h2) {
    int row = get_global_id(1) + 1, column = 2 * get_global_id(0) + 1 + (row + colour) % 2;
    int i = row * (n + 2) + column;
    u[i] = 0.25 * (u[i - 1] + u[i + 1] + u[i - n - 2] + u[i + n + 2] - h2 * source[i]);
}
kernel void restore(global double *to, global const double *from) { to[get_global_id(0)] = from[get_global_id(0)]; }""")
def red_black(t: Trial) -> None:
    n = t.size(small=64, cpu=1024, gpu=8192)
    u, source = t.floats(n + 2, n + 2, dtype=f64), t.floats(n + 2, n + 2, dtype=f64)
    field, heat = t.output(u.size, f64), t.upload(source)
    t.launch("restore", (u.size,), None, field, t.upload(u))
    rows, columns = np.indices((n, n))
    for colour in [0, 1] * 4:
        t.launch("sweep", (n // 2, n), None, field, heat, n, colour, f64(0.01))
        relaxed = (u[1:-1, :-2] + u[1:-1, 2:] + u[:-2, 1:-1] + u[2:, 1:-1] - 0.01 * source[1:-1, 1:-1]) / 4
        u[1:-1, 1:-1] = np.where(columns % 2 == (rows + 1 + colour) % 2, relaxed, u[1:-1, 1:-1])
    t.expect(field, u, tol=1e-13)


@workload("convolve", """
kernel void layer(global float *out, global const float *in, global const float *weights, global const float *bias,
                  int channels, int height, int width, int k) {
    int x = get_global_id(0), y = get_global_id(1), filter = get_global_id(2), pad = k / 2;
    float sum = bias[filter];
    for (int c = 0; c < channels; c++)
        for (int ky = 0; ky < k; ky++)
            for (int kx = 0; kx < k; kx++) {
                int iy = y + ky - pad, ix = x + kx - pad;
                if (iy >= 0 && iy < height && ix >= 0 && ix < width)
                    sum += in[(c * height + iy) * width + ix] * weights[((filter * channels + c) * k + ky) * k + kx];
            }
    out[(filter * height + y) * width + x] = fmax(sum, 0.0f);
}""")
def conv_layer(t: Trial) -> None:
    n, depth = t.size(small=14, cpu=56, gpu=224), t.size(small=4, cpu=48, gpu=128)
    a, weights, bias = t.floats(depth, n, n), t.floats(depth, depth, 3, 3, low=-1), t.floats(depth)
    out = t.output(a.size)
    t.launch("layer", (n, n, depth), None, out, *map(t.upload, (a, weights, bias)), depth, n, n, 3)
    windows = sliding_window_view(np.pad(a, ((0, 0), (1, 1), (1, 1))), (3, 3), (1, 2))
    t.expect(out, np.maximum(np.tensordot(weights, windows, ((1, 2, 3), (0, 3, 4))) + bias[:, None, None], 0))


@workload("convolve", """
kernel void fir(global short *out, global const short *in, constant short *taps, uint count) {
    size_t i = get_global_id(0);
    int sum = 1 << 14;
    for (uint k = 0; k < count; k++) sum = mad24((int)in[i + k], (int)taps[k], sum);
    out[i] = convert_short_sat(sum >> 15);
}""")
def fir_short(t: Trial) -> None:
    n = t.size(small=1024, cpu=1 << 20, gpu=1 << 26)
    samples, taps = (t.ints(n + 62, high=1 << 16) - (1 << 15)).astype(np.int16), t.ints(63, high=1024, dtype=np.int16)
    out = t.output(n, np.int16)
    t.launch("fir", (n,), (256,), out, t.upload(samples), t.upload(taps), np.uint32(63))
    at = t.sample(n, 4096)
    sums = sliding_window_view(samples, 63)[at].astype(np.int64) @ taps + (1 << 14)
    t.expect(out, (sums >> 15).clip(-1 << 15, (1 << 15) - 1).astype(np.int16), at=at)


COMPLEX = """
float2 times(float2 a, float2 b) { return (float2)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }
"""


@workload("fft", COMPLEX + """
kernel void butterflies(global float2 *out, global const float2 *in, int span) {
    int i = get_global_id(0), k = i & (span - 1);
    float c, s = sincos(-M_PI_F * k / span, &c);
    float2 a = in[i], b = times(in[i + get_global_size(0)], (float2)(c, s));
    out[2 * i - k] = a + b;
    out[2 * i - k + span] = a - b;
}""")
def fft_passes(t: Trial) -> None:
    bits = t.size(small=8, cpu=18, gpu=24)
    a, pair = t.floats(2 << bits, low=-1), [t.output(2 << bits), t.output(2 << bits)]
    source = t.upload(a)
    for step in range(bits):
        t.launch("butterflies", (1 << bits - 1,), (64,), pair[step % 2], source, 1 << step)
        source = pair[step % 2]
    t.expect(source, np.fft.fft(a.view(np.complex64)).astype(np.complex64).view(f32))


@workload("fft", COMPLEX + """
#define N 256
kernel void transform(global float2 *out, global const float2 *in, constant float2 *twiddle) {
    local float2 data[N];
    const uint lid = get_local_id(0), base = get_group_id(0) * N;
    for (uint i = lid; i < N; i += N / 2) {
        uint reversed = 0;
        for (uint bit = 0; bit < 8; bit++) reversed |= (i >> bit & 1) << (7 - bit);
        data[reversed] = in[base + i];
    }
    for (uint span = 1; span < N; span *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        uint k = lid % span, first = lid / span * 2 * span + k;
        float2 a = data[first], b = times(data[first + span], twiddle[k * (N / 2 / span)]);
        data[first] = a + b;
        data[first + span] = a - b;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[base + lid] = data[lid];
    out[base + lid + N / 2] = data[lid + N / 2];
}""")
def fft_batch(t: Trial) -> None:
    rows = t.size(small=4, cpu=4096, gpu=1 << 18)
    a, out = t.floats(rows, 512, low=-1), t.output(rows * 512)
    twiddle = np.exp(-2j * np.pi * np.arange(128) / 256).astype(np.complex64)
    t.launch("transform", (rows * 128,), (128,), out, t.upload(a), t.upload(twiddle))
    at = t.sample(rows, 64)
    t.expect(out, np.fft.fft(a[at].view(np.complex64)).astype(np.complex64).view(f32), at=at)
