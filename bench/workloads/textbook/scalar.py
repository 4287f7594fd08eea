"""Work-items that each run a small sequential program: branches, integers and private arrays."""

import base64

import numpy as np

from trial import Trial, workload

f32, f64, i32, u8, u32, u64 = np.float32, np.float64, np.int32, np.uint8, np.uint32, np.uint64


@workload("divergent", """
__kernel void collatz(__global uint *steps, const ulong first) {
    size_t gid = get_global_id(0);
    ulong n = first + gid;
    uint count = 0;
    while (n != 1) {
        if (n % 2 == 0)
            n /= 2;
        else
            n = 3 * n + 1;
        count++;
    }
    steps[gid] = count;
}""")
def collatz(t: Trial) -> None:
    n, first = t.size(small=256, cpu=1 << 16, gpu=1 << 24), 5_000_000_000
    out = t.output(n, u32)
    t.launch("collatz", (n,), None, out, u64(first))
    at = t.sample(n, 1024)
    x, want = at + first, np.zeros(len(at), u32)
    while (live := x != 1).any():
        x = np.where(live, np.where(x & 1, 3 * x + 1, x >> 1), 1)
        want += live
    t.expect(out, want, at=at)


@workload("divergent", """
int lower_index(__global const float *grid, int count, float x) {
    int low = 0, high = count - 1;
    while (high - low > 1) {
        int middle = low + (high - low) / 2;
        if (grid[middle] > x) high = middle; else low = middle;
    }
    return low;
}
__kernel void lookup(__global float *out, __global const float *query, __global const float *grid,
                     __global const float *value, int count) {
    int i = get_global_id(0);
    float x = query[i];
    if (x <= grid[0]) { out[i] = value[0]; return; }
    if (x >= grid[count - 1]) { out[i] = value[count - 1]; return; }
    int k = lower_index(grid, count, x);
    out[i] = mix(value[k], value[k + 1], (x - grid[k]) / (grid[k + 1] - grid[k]));
}""")
def table_interpolation(t: Trial) -> None:
    n, count = t.size(small=512, cpu=1 << 19, gpu=1 << 25), 11_000
    grid, value = t.floats(count, low=0.5).cumsum(), t.floats(count)
    query, out = t.floats(n, low=-200, high=float(grid[-1]) + 200), t.output(n)
    t.launch("lookup", (n,), (64,), out, *map(t.upload, (query, grid, value)), count)
    at = t.sample(n, 1 << 14)
    t.expect(out, np.interp(query[at], grid, value).astype(f32), at=at)


@workload("divergent", """
enum { ADD, SUBTRACT, MULTIPLY, LEAST, SCALE, SELECT };
typedef struct { uchar op, to, left, right; } Instruction;
__kernel void evaluate(__global uint *out, __global const Instruction *programs, __global const int *lengths,
                       __constant uint *inputs, int longest) {
    int id = get_global_id(0);
    uint reg[8], sum = 0;
    for (int r = 0; r < 8; r++) reg[r] = inputs[r];
    for (int pc = 0; pc < lengths[id]; pc++) {
        Instruction in = programs[id * longest + pc];
        uint a = reg[in.left], b = reg[in.right];
        switch (in.op) {
        case ADD: reg[in.to] = a + b; break;
        case SUBTRACT: reg[in.to] = a - b; break;
        case MULTIPLY: reg[in.to] = a * b; break;
        case LEAST: reg[in.to] = min(a, b); break;
        case SCALE: reg[in.to] = a >> in.right; break;
        case SELECT: if (a & 1) reg[in.to] = b; break;
        }
    }
    for (int r = 0; r < 8; r++) sum += reg[r];
    out[id] = sum;
}""")
def register_machine(t: Trial) -> None:
    n = t.size(small=128, cpu=1 << 15, gpu=1 << 21)
    programs, lengths = t.ints(n, 64, 4, high=8, dtype=u8), t.ints(n, high=49) + 16
    programs[..., 0] = t.ints(n, 64, high=6, dtype=u8)
    inputs, out = t.ints(8, high=1 << 32, dtype=u32), t.output(n, u32)
    t.launch("evaluate", (n,), (64,), out, *map(t.upload, (programs, lengths, inputs)), 64)
    at = t.sample(n)
    reg, each = np.tile(inputs, (len(at), 1)), np.arange(len(at))
    for pc in range(64):
        op, to, left, right = programs[at, pc].T
        a, b, old = reg[each, left], reg[each, right], reg[each, to]
        new = np.choose(op, [a + b, a - b, a * b, np.minimum(a, b), a >> right, np.where(a & 1, b, old)])
        reg[each, to] = np.where(pc < lengths[at], new, old)
    t.expect(out, reg.sum(1, dtype=u32), at=at)


@workload("integer", """
uint power_mod(uint base, uint exponent, uint modulus) {
    ulong result = 1, square = base % modulus;
    for (; exponent > 0; exponent >>= 1) {
        if (exponent & 1) result = result * square % modulus;
        square = square * square % modulus;
    }
    return (uint)result;
}
__kernel void invert(__global uint *out, __global const uint *in, const uint prime) {
    const uint i = get_global_id(0);
    out[i] = power_mod(in[i], prime - 2, prime);
}""")
def modular_inverse(t: Trial) -> None:
    n, prime = t.size(small=256, cpu=1 << 16, gpu=1 << 23), 998_244_353
    a, out = t.ints(n, high=prime - 1, dtype=u32) + 1, t.output(n, u32)
    t.launch("invert", (n,), (128,), out, t.upload(a), u32(prime))
    at = t.sample(n, 2048)
    t.expect(out, np.array([pow(int(x), -1, prime) for x in a[at]], u32), at=at)


@workload("integer", """
__constant char ALPHABET[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
__kernel void encode(__global char *text, __global const uchar *bytes, const uint triples) {
    for (size_t i = get_global_id(0); i < triples; i += get_global_size(0)) {
        uchar3 b = vload3(i, bytes);
        uint word = (uint)b.x << 16 | (uint)b.y << 8 | b.z;
        vstore4((char4)(ALPHABET[word >> 18], ALPHABET[(word >> 12) & 63], ALPHABET[(word >> 6) & 63],
                        ALPHABET[word & 63]), i, text);
    }
}""")
def base64_encode(t: Trial) -> None:
    n, groups = t.size(small=3000, cpu=4_000_000, gpu=60_000_000), t.size(small=2, cpu=256, gpu=4096)
    data, out = t.ints(3 * n, high=256, dtype=u8), t.output(4 * n, u8)
    t.launch("encode", (groups * 256,), (256,), out, t.upload(data), u32(n))
    t.expect(out, np.frombuffer(base64.b64encode(data.tobytes()), u8))


@workload("integer", """
ulong spread(uint v) {
    ulong x = v & 0x1FFFFF;
    x = (x | x << 32) & 0x001F00000000FFFFUL;
    x = (x | x << 16) & 0x001F0000FF0000FFUL;
    x = (x | x << 8) & 0x100F00F00F00F00FUL;
    x = (x | x << 4) & 0x10C30C30C30C30C3UL;
    x = (x | x << 2) & 0x1249249249249249UL;
    return x;
}
__kernel void morton(__global ulong *codes, __global uchar *levels, uint side, uint scale, ulong origin) {
    uint cell = get_global_id(0);
    uint x = cell % side, y = cell / side % side, z = cell / (side * side);
    ulong code = spread(x * scale) | spread(y * scale) << 1 | spread(z * scale) << 2;
    codes[cell] = code;
    levels[cell] = (uchar)(clz(code ^ origin) / 3);
}""")
def morton_codes(t: Trial) -> None:
    side = t.size(small=12, cpu=150, gpu=400)
    n, scale, origin = side ** 3, (1 << 21) // side, 0x0123456789ABCDEF
    codes, levels = t.output(n, u64), t.output(n, u8)
    t.launch("morton", (n,), None, codes, levels, u32(side), u32(scale), u64(origin))
    at = t.sample(n, 4096)
    want = np.zeros(len(at), np.int64)
    for axis, bit in np.ndindex(3, 21):
        want |= (at // side ** axis % side * scale >> bit & 1) << 3 * bit + axis
    t.expect(codes, want.astype(u64), at=at)
    t.expect(levels, np.array([(64 - (int(code) ^ origin).bit_length()) // 3 for code in want], u8), at=at)


@workload("private", """
#define K 8
typedef struct { float distance; int index; } Neighbour;
__kernel void nearest(__global int *out, __global const float2 *queries, __global const float2 *places, int count) {
    int gid = get_global_id(0);
    float2 q = queries[gid];
    Neighbour best[K];
    for (int k = 0; k < K; k++) { best[k].distance = INFINITY; best[k].index = -1; }
    for (int i = 0; i < count; i++) {
        float2 d = places[i] - q;
        Neighbour candidate = {d.x * d.x + d.y * d.y, i};
        if (candidate.distance >= best[K - 1].distance) continue;
        int k = K - 1;
        while (k > 0 && best[k - 1].distance > candidate.distance) { best[k] = best[k - 1]; k--; }
        best[k] = candidate;
    }
    for (int k = 0; k < K; k++) out[gid * K + k] = best[k].index;
}""")
def k_nearest(t: Trial) -> None:
    n, count = t.size(small=128, cpu=4096, gpu=1 << 20), t.size(small=100, cpu=2000, gpu=2000)
    # Whole coordinates keep the distances exact, so that the order does not depend on rounding.
    queries, places = (t.ints(rows, 2, high=2048).astype(f32) for rows in (n, count))
    out = t.output(8 * n, i32)
    t.launch("nearest", (n,), (64,), out, t.upload(queries), t.upload(places), count)
    at = t.sample(n, 128)
    t.expect(out, ((queries[at, None] - places) ** 2).sum(2).argsort(1, kind="stable")[:, :8].astype(i32), at=at)


@workload("private", """
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define N 6
__kernel void gauss(__global double *solutions, __global const double *systems) {
    const size_t id = get_global_id(0);
    double m[N][N + 1], x[N];
    for (int r = 0; r < N; r++)
        for (int c = 0; c <= N; c++) m[r][c] = systems[(id * N + r) * (N + 1) + c];
    for (int k = 0; k < N; k++) {
        int pivot = k;
        for (int r = k + 1; r < N; r++)
            if (fabs(m[r][k]) > fabs(m[pivot][k])) pivot = r;
        if (pivot != k)
            for (int c = k; c <= N; c++) { double held = m[k][c]; m[k][c] = m[pivot][c]; m[pivot][c] = held; }
        for (int r = k + 1; r < N; r++) {
            double factor = m[r][k] / m[k][k];
            for (int c = k; c <= N; c++) m[r][c] -= factor * m[k][c];
        }
    }
    for (int r = N - 1; r >= 0; r--) {
        double sum = m[r][N];
        for (int c = r + 1; c < N; c++) sum -= m[r][c] * x[c];
        x[r] = sum / m[r][r];
    }
    for (int r = 0; r < N; r++) solutions[id * N + r] = x[r];
}""")
def pivoted_solves(t: Trial) -> None:
    n = t.size(small=128, cpu=1 << 16, gpu=1 << 21)
    # Shuffled rows of a dominant diagonal: well conditioned, and in need of pivoting.
    a = t.floats(n, 6, 6, low=-1, dtype=f64) + 8 * np.eye(6)[t.floats(n, 6).argsort(1)]
    x, out = t.floats(n, 6, 1, dtype=f64), t.output(6 * n, f64)
    t.launch("gauss", (n,), (32,), out, t.upload(np.concatenate([a, a @ x], 2)))
    t.expect(out, x, tol=1e-12)


@workload("private", """
#define MAX_STEPS 64
typedef struct { float spot, strike, years, volatility; } Option;
__kernel void american_put(__global float *price, __global const Option *options, float rate, int steps) {
    const Option o = options[get_global_id(0)];
    float dt = o.years / steps, up = exp(o.volatility * sqrt(dt)), down = 1.0f / up;
    float growth = exp(rate * dt), p = (growth - down) / (up - down);
    float value[MAX_STEPS + 1], stock[MAX_STEPS + 1];
    for (int j = 0; j <= steps; j++) {
        stock[j] = o.spot * pown(up, 2 * j - steps);
        value[j] = fmax(o.strike - stock[j], 0.0f);
    }
    for (int level = steps; level > 0; level--)
        for (int j = 0; j < level; j++) {
            stock[j] *= up;
            value[j] = fmax((p * value[j + 1] + (1.0f - p) * value[j]) / growth, o.strike - stock[j]);
        }
    price[get_global_id(0)] = value[0];
}""")
def binomial_lattice(t: Trial) -> None:
    n, steps = t.size(small=64, cpu=1 << 14, gpu=1 << 21), 50
    options, out = t.floats(n, 4, low=0.3) * np.array([50, 50, 2, 0.6], f32), t.output(n)
    t.launch("american_put", (n,), None, out, t.upload(options), 0.03, steps)
    at = t.sample(n)
    spot, strike, years, volatility = options[at].astype(f64).T
    up, growth = np.exp(volatility * np.sqrt(years / steps)), np.exp(0.03 * years / steps)
    p, value = (growth - 1 / up) / (up - 1 / up), np.zeros((steps + 2, len(at)))
    for level in range(steps, -1, -1):
        exercise = strike - spot * up ** np.arange(-level, level + 1, 2)[:, None]
        value = np.maximum((p * value[1:] + (1 - p) * value[:-1]) / growth, exercise)
    t.expect(out, value[0].astype(f32), at=at, tol=5e-4)
