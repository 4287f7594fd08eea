"""Simulation, geometry and signal processing, as researchers and hobbyists write them."""

import numpy as np
from scipy.signal import sosfilt

from trial import Trial, workload

f32, f64, i8, i32, u32 = np.float32, np.float64, np.int8, np.int32, np.uint32


@workload("science", """
kernel void density(global float *rho, global const float4 *pos, global const uint *cell_start, int cells) {
    const uint i = get_global_id(0);
    const float3 p = pos[i].xyz;
    const int3 home = convert_int3(p);
    float sum = 0;
    for (int z = max(home.z - 1, 0); z <= min(home.z + 1, cells - 1); z++)
        for (int y = max(home.y - 1, 0); y <= min(home.y + 1, cells - 1); y++)
            for (int x = max(home.x - 1, 0); x <= min(home.x + 1, cells - 1); x++) {
                const uint cell = (z * cells + y) * cells + x;
                for (uint j = cell_start[cell]; j < cell_start[cell + 1]; j++) {
                    const float3 d = p - pos[j].xyz;
                    const float r2 = dot(d, d);
                    if (r2 < 1.0f) sum += pos[j].w * pown(1.0f - r2, 3);
                }
            }
    rho[i] = sum;
}""")
def sph_density(t: Trial) -> None:
    cells = t.size(small=4, cpu=12, gpu=64)
    pos = t.floats(8 * cells**3, 4, high=cells - 0.001)
    cell = pos[:, :3].astype(int) @ cells ** np.arange(3)
    pos, starts, out = pos[cell.argsort()], np.searchsorted(np.sort(cell), np.arange(cells**3 + 1)), t.output(len(pos))
    t.launch("density", (len(pos),), (64,), out, t.upload(pos), t.upload(starts.astype(u32)), cells)
    at = t.sample(len(pos), 32)
    t.expect(out, np.array([(1 - ((pos - pos[i])[:, :3] ** 2).sum(1)).clip(0) ** 3 @ pos[:, 3] for i in at]), at=at)


@workload("science", """
typedef struct { float3 low, high; } Box;
bool crosses(const Box box, const float3 origin, const float3 inverse, float *entry) {
    const float3 a = (box.low - origin) * inverse, b = (box.high - origin) * inverse;
    const float3 enter = fmin(a, b), leave = fmax(a, b);
    *entry = fmax(fmax(enter.x, enter.y), enter.z);
    return *entry <= fmin(fmin(leave.x, leave.y), leave.z);
}
kernel void trace(global float *depth, global const Box *tree, int leaves) {
    const int x = get_global_id(0), y = get_global_id(1), n = get_global_size(0);
    const float3 origin = (float3)(0.5f, 0.5f, -1.5f);
    const float3 inverse = 1.0f / ((float3)((x + 0.5f) / n, (y + 0.5f) / n, 0.5f) - origin);
    int stack[32], top = 0;
    float nearest = 9.0f, entry;
    stack[top++] = 1;
    while (top > 0) {
        const int node = stack[--top];
        if (!crosses(tree[node], origin, inverse, &entry) || entry >= nearest) continue;
        if (node >= leaves) {
            nearest = entry;
        } else {
            stack[top++] = 2 * node + 1;
            stack[top++] = 2 * node;
        }
    }
    depth[y * n + x] = nearest;
}""")
def box_hierarchy(t: Trial) -> None:
    n, levels = t.size(small=16, cpu=256, gpu=3072), 11
    centres = t.floats(1 << levels, 4)
    for level in range(levels):
        parts = centres.reshape(1 << level, -1, 4)
        centres = np.take_along_axis(parts, parts[..., level % 3].argsort(1)[..., None], 1).reshape(-1, 4)
    nodes = [centres.reshape(1 << level, -1, 4) for level in [0, *range(levels + 1)]]
    tree = np.concatenate([np.stack([node.min(1) - f32(0.015), node.max(1) + f32(0.015)], 1) for node in nodes])
    out, at = t.output(n * n), t.sample(n * n, 128)
    t.launch("trace", (n, n), (8, 8), out, t.upload(tree), 1 << levels)
    rays = np.stack([(at % n + 0.5) / n - 0.5, (at // n + 0.5) / n - 0.5, np.full(len(at), 2)], 1)
    ends = (tree[1 << levels:, :, :3] - [0.5, 0.5, -1.5]) / rays[:, None, None]
    enter, leave = ends.min(2).max(2), ends.max(2).min(2)
    t.expect(out, np.where(enter <= leave, enter, 9).min(1).astype(f32), at=at, outliers=0.02)


@workload("science", """
uint scramble(uint v) {
    v = v * 747796405u + 2891336453u;
    v = ((v >> ((v >> 28) + 4)) ^ v) * 277803737u;
    return (v >> 22) ^ v;
}
kernel void sweep(global char *out, global const char *spins, int n, int parity, float beta) {
    int y = get_global_id(1), x = 2 * get_global_id(0) + ((y + parity) & 1), site = y * n + x;
    int around = spins[y * n + (x + 1) % n] + spins[y * n + (x + n - 1) % n]
               + spins[(y + 1) % n * n + x] + spins[(y + n - 1) % n * n + x];
    int cost = 2 * spins[site] * around;
    bool flip = cost <= 0 || scramble(site) / 4294967296.0f < exp(-beta * cost);
    out[site] = flip ? -spins[site] : spins[site];
}""")
def ising_sweep(t: Trial) -> None:
    n = t.size(small=40, cpu=1200, gpu=8000)
    spins, out = 2 * t.ints(n, n, high=2, dtype=i8) - 1, t.output(n * n, i8)
    source = t.upload(spins)
    for parity in (0, 1):
        t.launch("sweep", (n // 2, n), None, out, source, n, parity, 0.4)
    v = np.arange(n * n, dtype=u32).reshape(n, n) * u32(747796405) + u32(2891336453)
    v = ((v >> ((v >> 28) + 4)) ^ v) * u32(277803737)
    cost = 2 * spins * sum(np.roll(spins, by, axis) for by in (-1, 1) for axis in (0, 1))
    t.expect(out, np.where(((v >> 22) ^ v) / 2**32 < np.exp(f32(-0.4) * cost), -spins, spins), outliers=1e-4)


@workload("science", """
float edge(float2 a, float2 b, float2 p) { return (b.x - a.x) * (p.y - a.y) - (b.y - a.y) * (p.x - a.x); }
kernel void draw(volatile global uint *top, global const float2 *corners, int n) {
    const uint id = get_global_id(0);
    const float2 a = corners[3 * id], b = corners[3 * id + 1], c = corners[3 * id + 2];
    const int2 low = convert_int2(min(a, min(b, c))), high = convert_int2(max(a, max(b, c)));
    for (int y = low.y; y <= high.y; y++)
        for (int x = low.x; x <= high.x; x++) {
            const float2 p = (float2)(x, y);
            if (edge(a, b, p) >= 0 && edge(b, c, p) >= 0 && edge(c, a, p) >= 0) atomic_max(top + y * n + x, id + 1);
        }
}""")
def raster_triangles(t: Trial) -> None:
    n, count = t.size(small=64, cpu=1024, gpu=4096), t.size(small=64, cpu=1 << 15, gpu=1 << 19)
    origins, shapes, out = t.ints(count, 1, 2, high=n - 12), t.ints(count, 3, 2, high=12), t.output(n * n, u32)
    t.clear(out)
    t.launch("draw", (count,), None, out, t.upload((origins + shapes).astype(f32)), n)
    want, sides = np.zeros(n * n, u32), np.roll(shapes, -1, 1) - shapes
    low, high = shapes.min(1), shapes.max(1)
    for x, y in np.ndindex(12, 12):
        edges = sides[..., 0] * (y - shapes[..., 1]) - sides[..., 1] * (x - shapes[..., 0])
        hit = np.flatnonzero((edges >= 0).all(1) & (low <= [x, y]).all(1) & (high >= [x, y]).all(1))
        np.maximum.at(want, (origins[hit, 0] + [x, y]) @ [1, n], (hit + 1).astype(u32))
    t.expect(out, want)


@workload("science", """
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef struct { double rho, momentum, energy; } State;
static State flux(const State u, double *speed) {
    const double v = u.momentum / u.rho, p = 0.4 * (u.energy - 0.5 * u.momentum * v);
    *speed = fabs(v) + sqrt(1.4 * p / u.rho);
    State f = {u.momentum, u.momentum * v + p, (u.energy + p) * v};
    return f;
}
static State face(const State l, const State r) {
    double a, b;
    const State f = flux(l, &a), g = flux(r, &b);
    const double s = fmax(a, b);
    return (State){0.5 * (f.rho + g.rho - s * (r.rho - l.rho)),
                   0.5 * (f.momentum + g.momentum - s * (r.momentum - l.momentum)),
                   0.5 * (f.energy + g.energy - s * (r.energy - l.energy))};
}
kernel void advance(global State *next, global const State *u, const unsigned n, const double ratio) {
    const unsigned i = get_global_id(0);
    if (i >= n) return;
    if (i == 0 || i == n - 1) { next[i] = u[i]; return; }
    const State in = face(u[i - 1], u[i]), out = face(u[i], u[i + 1]);
    next[i].rho = u[i].rho - ratio * (out.rho - in.rho);
    next[i].momentum = u[i].momentum - ratio * (out.momentum - in.momentum);
    next[i].energy = u[i].energy - ratio * (out.energy - in.energy);
}""")
def euler_fluxes(t: Trial) -> None:
    n = t.size(small=500, cpu=300_000, gpu=10_000_000)
    u, out = t.floats(n, 3, dtype=f64) + np.array([1, -0.5, 2]), t.output(3 * n, f64)
    t.launch("advance", (-(-n // 128) * 128,), (128,), out, t.upload(u), n, f64(0.1))
    rho, momentum, energy = u.T
    v = momentum / rho
    p = 0.4 * (energy - 0.5 * momentum * v)
    speed, f = abs(v) + np.sqrt(1.4 * p / rho), np.stack([momentum, momentum * v + p, (energy + p) * v], 1)
    faces = 0.5 * (f[1:] + f[:-1] - np.maximum(speed[1:], speed[:-1])[:, None] * np.diff(u, axis=0))
    t.expect(out, u - 0.1 * np.pad(np.diff(faces, axis=0), ((1, 1), (0, 0))), tol=1e-12)


@workload("science", """
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
kernel void factor(global double *lower, global const double *matrices, int n) {
    global const double *A = matrices + get_global_id(0) * n * n;
    global double *L = lower + get_global_id(0) * n * n;
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            if (j > i) { L[i * n + j] = 0; continue; }
            double s = A[i * n + j];
            for (int k = 0; k < j; k++) s -= L[i * n + k] * L[j * n + k];
            L[i * n + j] = i == j ? sqrt(s) : s / L[j * n + j];
        }
}""")
def cholesky_batch(t: Trial) -> None:
    count, n = t.size(small=64, cpu=6000, gpu=200_000), 12
    a, out = t.floats(count, n, n, dtype=f64), t.output(count * n * n, f64)
    a = a + a.transpose(0, 2, 1) + 2 * n * np.eye(n)
    t.launch("factor", (count,), None, out, t.upload(a), n)
    at = t.sample(count)
    t.expect(out, np.linalg.cholesky(a[at]), at=at, tol=1e-12)


@workload("science", """
#define MOST_SECTIONS 8
typedef struct { float b0, b1, b2, a0, a1, a2; } Section;
kernel void equalise(global float *out, global const short *in, constant Section *sections, int count, int frames) {
    const int channel = get_global_id(0);
    float2 state[MOST_SECTIONS];
    for (int s = 0; s < count; s++) state[s] = 0.0f;
    for (int f = 0; f < frames; f++) {
        float x = in[channel * frames + f] / 32768.0f;
        for (int s = 0; s < count; s++) {
            const Section c = sections[s];
            const float y = c.b0 * x + state[s].x;
            state[s] = (float2)(c.b1 * x - c.a1 * y + state[s].y, c.b2 * x - c.a2 * y);
            x = y;
        }
        out[channel * frames + f] = x;
    }
}""")
def biquad_cascade(t: Trial) -> None:
    channels, frames = t.size(small=16, cpu=256, gpu=32768), t.size(small=100, cpu=4800, gpu=2400)
    a, sections = t.ints(channels, frames, high=32768, dtype=np.int16), t.floats(5, 6, low=0.1, high=0.5)
    sections[:, 3], out = 1, t.output(channels * frames)
    t.launch("equalise", (channels,), None, out, t.upload(a), t.upload(sections), 5, frames)
    at = t.sample(channels, 8)
    t.expect(out, sosfilt(sections.astype(f64), a[at] / 32768).astype(f32), at=at)


@workload("science", """
float slope(int hash, float x, float y) {
    switch (hash & 3) {
        case 0: return x + y;
        case 1: return y - x;
        case 2: return x - y;
        default: return -x - y;
    }
}
float noise(constant uchar *order, float2 p) {
    float2 whole, f = fract(p, &whole), s = smoothstep(0.0f, 1.0f, f);
    int x = (int)whole.x & 255, y = (int)whole.y & 255, a = order[x] + y, b = order[x + 1] + y;
    return mix(mix(slope(order[a], f.x, f.y), slope(order[b], f.x - 1, f.y), s.x),
               mix(slope(order[a + 1], f.x, f.y - 1), slope(order[b + 1], f.x - 1, f.y - 1), s.x), s.y);
}
kernel void terrain(global float *height, constant uchar *order, int octaves) {
    float2 p = (float2)(get_global_id(0), get_global_id(1)) / 64;
    float sum = 0, size = 1;
    for (int o = 0; o < octaves; o++, p *= 2, size *= 0.5f) sum += size * noise(order, p);
    height[get_global_id(1) * get_global_size(0) + get_global_id(0)] = sum;
}""")
def gradient_noise(t: Trial) -> None:
    n = t.size(small=32, cpu=640, gpu=6400)
    order, out, at = np.tile(t.rng.permutation(256), 2), t.output(n * n), t.sample(n * n, 4096)
    t.launch("terrain", (n, n), None, out, t.upload(order.astype(np.uint8)), 5)
    want = np.zeros(len(at))
    for octave, i, j in np.ndindex(5, 2, 2):
        (x, y), f = np.divmod(np.stack([at % n, at // n]) * 2**octave, 64)
        hashed, (u, v) = order[order[(x & 255) + i] + (y & 255) + j], f / 64 - [[i], [j]]
        weight = np.prod([1 - d * d * (3 - 2 * abs(d)) for d in (u, v)], 0)
        want += weight * (np.where(hashed & 1, -u, u) + np.where(hashed & 2, -v, v)) / 2**octave
    t.expect(out, want.astype(f32), at=at)
