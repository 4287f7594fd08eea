"""Kernels that were carried over from sequential programs with few changes."""

import math

import numpy as np
from scipy import ndimage

from trial import Trial, workload

f32, f64, i32, u8, u32, u64 = np.float32, np.float64, np.int32, np.uint8, np.uint32, np.uint64


@workload("scatter", """
void add(volatile global float *p, float v) {
    union { uint bits; float value; } old, new;
    do {
        old.value = *p;
        new.value = old.value + v;
    } while (atomic_cmpxchg((volatile global uint *)p, old.bits, new.bits) != old.bits);
}
kernel void springs(global float *force, global const float *position, global const int2 *ends) {
    const int2 e = ends[get_global_id(0)];
    const float3 d = vload3(e.y, position) - vload3(e.x, position), f = d - 0.1f * normalize(d);
    add(force + 3 * e.x, f.x), add(force + 3 * e.x + 1, f.y), add(force + 3 * e.x + 2, f.z);
    add(force + 3 * e.y, -f.x), add(force + 3 * e.y + 1, -f.y), add(force + 3 * e.y + 2, -f.z);
}""")
def spring_forces(t: Trial) -> None:
    n = t.size(small=256, cpu=30_000, gpu=1_000_000)
    first, position, out = np.arange(4 * n) // 4, t.floats(n, 3), t.output(3 * n)
    ends = np.c_[first, (first + 1 + t.ints(4 * n, high=50)) % n].astype(i32)
    t.clear(out)
    t.launch("springs", (4 * n,), None, out, t.upload(position), t.upload(ends))
    d = position[ends[:, 1]] - position[ends[:, 0]]
    f = d - 0.1 * d / np.linalg.norm(d, axis=1, keepdims=True)
    t.expect(out, np.stack([np.bincount(ends.ravel(), np.c_[c, -c].ravel(), n) for c in f.T], 1).astype(f32))


@workload("scatter", """
kernel void count(global uint *counts, global const char *bases, int k, int each) {
    global const char *read = bases + get_global_id(0) * each;
    uint code = 0;
    for (int i = 0; i < each; i++) {
        switch (read[i]) {
            case 'A': code = code << 2; break;
            case 'C': code = code << 2 | 1; break;
            case 'G': code = code << 2 | 2; break;
            case 'T': code = code << 2 | 3; break;
        }
        if (i >= k - 1) atomic_inc(&counts[code & ((1u << 2 * k) - 1)]);
    }
}""")
def count_kmers(t: Trial) -> None:
    n, each, k = t.size(small=64, cpu=8192, gpu=200_000), 100, 7
    codes, out = t.ints(n, each, high=4), t.output(4**k, u32)
    t.clear(out)
    t.launch("count", (n,), None, out, t.upload(np.frombuffer(b"ACGT", u8)[codes]), k, each)
    words = np.sum([codes[:, i:each - k + 1 + i] << 2 * (k - 1 - i) for i in range(k)], 0)
    t.expect(out, np.bincount(words.ravel(), minlength=4**k).astype(u32))


@workload("scatter", """
kernel void expand(global int *out, global const int *values, global const uint *offsets) {
    const uint run = get_global_id(0);
    for (uint i = offsets[run]; i != offsets[run + 1]; ++i) out[i] = values[run];
}""")
def run_lengths(t: Trial) -> None:
    n = t.size(small=256, cpu=100_000, gpu=3_000_000)
    values, lengths = t.ints(n, high=1000), t.ints(n, high=40)
    out = t.output(lengths.sum(), i32)
    t.launch("expand", (n,), None, out, t.upload(values), t.upload(np.r_[0, lengths.cumsum()].astype(u32)))
    t.expect(out, np.repeat(values, lengths))


@workload("scatter", """
kernel void roots(global int *labels, global const int *parent) {
    int node = get_global_id(0);
    while (parent[node] != node) node = parent[node];
    labels[get_global_id(0)] = node;
}""")
def find_roots(t: Trial) -> None:
    n = t.size(small=256, cpu=1 << 18, gpu=1 << 23)
    parent, out = (np.arange(n) - t.ints(n, high=2000) * (t.floats(n) < 0.85)).clip(0).astype(i32), t.output(n, i32)
    t.launch("roots", (n,), None, out, t.upload(parent))
    for _ in range(10):
        parent = parent[parent]
    t.expect(out, parent)


@workload("serial", """
kernel void queens(global uint *counts, int n) {
    const int id = get_global_id(0);
    uint columns[16], left[16], right[16], open[16], all = (1u << n) - 1, found = 0, c = 0, l = 0, r = 0;
    for (int row = 0, rest = id; row < 3; row++, rest /= n) {
        const uint bit = 1u << rest % n;
        if (bit & (c | l | r)) return;
        c |= bit, l = (l | bit) << 1, r = (r | bit) >> 1;
    }
    int depth = 0;
    columns[0] = c, left[0] = l, right[0] = r, open[0] = all & ~(c | l | r);
    while (depth >= 0) {
        if (!open[depth]) { depth--; continue; }
        const uint bit = open[depth] & -open[depth];
        open[depth] ^= bit;
        c = columns[depth] | bit, l = (left[depth] | bit) << 1, r = (right[depth] | bit) >> 1;
        if (c == all) { found++; continue; }
        depth++;
        columns[depth] = c, left[depth] = l, right[depth] = r, open[depth] = all & ~(c | l | r);
    }
    atomic_add(counts, found);
}""")
def eight_queens(t: Trial) -> None:
    n, out = t.size(small=8, cpu=12, gpu=13), t.output(1, u32)
    t.clear(out)
    t.launch("queens", (n**3,), None, out, n)
    t.expect(out, np.array([{8: 92, 12: 14200, 13: 73712}[n]], u32))


@workload("serial", """
kernel void warp(global float *out, global const float *series, constant float *query, int length) {
    global const float *s = series + get_global_id(0) * length;
    float rows[2][65], *before = rows[0], *now = rows[1];
    for (int j = 0; j <= length; j++) before[j] = j ? INFINITY : 0;
    for (int i = 0; i < length; i++) {
        now[0] = INFINITY;
        for (int j = 1; j <= length; j++)
            now[j] = fabs(s[i] - query[j - 1]) + fmin(before[j - 1], fmin(before[j], now[j - 1]));
        float *swap = before;
        before = now;
        now = swap;
    }
    out[get_global_id(0)] = before[length];
}""")
def time_warping(t: Trial) -> None:
    n, length = t.size(small=32, cpu=2048, gpu=200_000), 48
    series, query, out, at = t.floats(n, length), t.floats(length), t.output(n), t.sample(n, 64)
    t.launch("warp", (n,), None, out, t.upload(series), t.upload(query), length)
    cost = np.full((length + 1, length + 1, len(at)), np.inf, f32)
    cost[0, 0] = 0
    for i, j in np.ndindex(length, length):
        cost[i + 1, j + 1] = abs(series[at, i] - query[j]) + np.min([cost[i, j], cost[i, j + 1], cost[i + 1, j]], 0)
    t.expect(out, cost[-1, -1], at=at)


@workload("serial", """
typedef struct { global const uchar *next; uint bits; int count; } Reader;
uint take(Reader *r, int count) {
    while (r->count < count) {
        r->bits |= (uint)*r->next++ << r->count;
        r->count += 8;
    }
    const uint value = r->bits & ((1u << count) - 1);
    r->bits >>= count;
    r->count -= count;
    return value;
}
kernel void unpack(global int *out, global const uchar *packed, global const uchar *widths) {
    const size_t block = get_global_id(0);
    Reader reader = {packed + block * 128, 0, 0};
    for (int i = 0, sum = 0; i < 64; i++) out[block * 64 + i] = sum += take(&reader, widths[block]);
}""")
def bit_unpacking(t: Trial) -> None:
    n = t.size(small=64, cpu=16384, gpu=1 << 19)
    packed, widths, out = t.ints(n, 128, high=256, dtype=u8), t.ints(n, high=16, dtype=u8) + 1, t.output(64 * n, i32)
    t.launch("unpack", (n,), (64,), out, t.upload(packed), t.upload(widths))
    at = t.sample(n, 128)
    bits = [np.unpackbits(packed[i], bitorder="little")[:64 * int(widths[i])].reshape(64, -1) for i in at]
    t.expect(out, np.array([(b @ (1 << np.arange(b.shape[1]))).cumsum() for b in bits], i32), at=at)


@workload("serial", """
kernel void digest(global ulong *out, global const uchar *text, global const uint *starts) {
    const uint i = get_global_id(0);
    ulong h = 0xcbf29ce484222325;
    for (uint k = starts[i]; k < starts[i + 1]; k++) h = (h ^ text[k]) * 0x100000001b3;
    out[i] = h % 1000003;
}""")
def string_hashes(t: Trial) -> None:
    n = t.size(small=256, cpu=200_000, gpu=4_000_000)
    starts = np.r_[0, (t.ints(n, high=20) + 4).cumsum()].astype(u32)
    text, out, at = t.ints(starts[-1], high=128, dtype=u8), t.output(n, u64), t.sample(n)
    t.launch("digest", (n,), None, out, t.upload(text), t.upload(starts))
    h = np.full(len(at), 0xCBF29CE484222325, u64)
    for k in range(24):
        h = np.where(starts[at] + k < starts[at + 1], (h ^ text.take(starts[at] + k, mode="clip")) * 0x100000001B3, h)
    t.expect(out, h % 1000003, at=at)


@workload("serial", """
kernel void test(global uchar *prime, uint first) {
    const uint n = first + 2 * get_global_id(0);
    uint d = 3;
    while (d * d <= n && n % d) d += 2;
    prime[get_global_id(0)] = d * d > n;
}""")
def trial_division(t: Trial) -> None:
    n, first = t.size(small=256, cpu=30_000, gpu=3_000_000), 1_000_001
    out, sieve = t.output(n, u8), np.ones(first + 2 * n, u8)
    t.launch("test", (n,), None, out, first)
    for d in range(3, math.isqrt(len(sieve)) + 1, 2):
        sieve[::d] = 0
    t.expect(out, sieve[first::2])


@workload("records", """
typedef struct { double spot, strike, rate, volatility, years; int is_put; char name[20]; double price; } Option;
double normal(double x) { return 0.5 * erfc(-x * M_SQRT1_2); }
kernel void price(global Option *book) {
    Option o = book[get_global_id(0)];
    const double spread = o.volatility * sqrt(o.years), discounted = o.strike * exp(-o.rate * o.years);
    const double d = log(o.spot / discounted) / spread + spread / 2;
    if (o.is_put) o.price = discounted * normal(spread - d) - o.spot * normal(-d);
    else o.price = o.spot * normal(d) - discounted * normal(d - spread);
    book[get_global_id(0)] = o;
}""")
def option_records(t: Trial) -> None:
    n = t.size(small=256, cpu=100_000, gpu=4_000_000)
    book, is_put, at = t.floats(n, 9, low=0.2, dtype=f64), t.ints(n, high=2), t.sample(n)
    book.view(i32)[:, 10] = is_put
    buffer = t.upload(book)
    t.launch("price", (n,), None, buffer)
    (spot, strike, rate, volatility, years), sign = book[at, :5].T, 1 - 2 * is_put[at]
    spread, discounted = volatility * np.sqrt(years), strike * np.exp(-rate * years)
    d, normal = np.log(spot / discounted) / spread + spread / 2, np.vectorize(lambda x: math.erfc(-x / 2**0.5) / 2)
    want = sign * (spot * normal(sign * d) - discounted * normal(sign * (d - spread)))
    t.expect(buffer, want, at=at, tol=1e-12, view=lambda got: got[8::9])


@workload("records", """
typedef struct { float re, im; } Complex;
typedef struct { Complex at[3][3]; } Matrix;
kernel void multiply(global Matrix *c, global const Matrix *a, global const Matrix *b) {
    const int site = get_global_id(0);
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++) {
            Complex sum = {0, 0};
            for (int k = 0; k < 3; k++) {
                const Complex x = a[site].at[i][k], y = b[site].at[k][j];
                sum.re += x.re * y.re - x.im * y.im;
                sum.im += x.re * y.im + x.im * y.re;
            }
            c[site].at[i][j] = sum;
        }
}""")
def gauge_links(t: Trial) -> None:
    n = t.size(small=64, cpu=65536, gpu=1 << 22)
    (a, b), out, at = t.floats(2, n, 3, 6), t.output(18 * n), t.sample(n)
    t.launch("multiply", (n,), (64,), out, t.upload(a), t.upload(b))
    t.expect(out, (a[at].view(np.complex64) @ b[at].view(np.complex64)).view(f32), at=at)


@workload("records", """
kernel void inside(global int *out, global const float2 *points, global const float2 *corners, int count) {
    const float2 p = points[get_global_id(0)];
    bool odd = false;
    for (int i = 0, j = count - 1; i < count; j = i++) {
        const float2 a = corners[i], b = corners[j];
        if ((a.y > p.y) != (b.y > p.y) && p.x < (b.x - a.x) * (p.y - a.y) / (b.y - a.y) + a.x) odd = !odd;
    }
    out[get_global_id(0)] = odd;
}""")
def point_in_polygon(t: Trial) -> None:
    n, count = t.size(small=256, cpu=50_000, gpu=5_000_000), 200
    points, out, at, angles = t.floats(n, 2, low=-1), t.output(n, i32), t.sample(n), np.arange(count) / count * 6.28
    a = (np.c_[np.cos(angles), np.sin(angles)] * t.floats(count, 1, low=0.7)).astype(f32)
    t.launch("inside", (n,), None, out, t.upload(points), t.upload(a), count)
    z = (a[None] - points[at, None]).astype(f64) @ [1, 1j]
    t.expect(out, (np.angle(np.roll(z, -1, 1) / z).sum(1) > 3).astype(i32), at=at, outliers=0.01)


@workload("grids", """
#define AT(i, j, k) (((i) * n + (j)) * n + (k))
kernel void advect(global float *out, global const float *q, global const float *velocity, int n) {
    const int i = get_global_id(0), j = get_global_id(1), k = get_global_id(2);
    const float3 p = clamp((float3)(i, j, k) - vload3(AT(i, j, k), velocity), 0.0f, n - 1.001f);
    const int3 c = convert_int3(p);
    const float3 f = p - convert_float3(c);
    float sum = 0;
    for (int corner = 0; corner < 8; corner++) {
        const int a = corner >> 2, b = corner >> 1 & 1, d = corner & 1;
        sum += q[AT(c.x + a, c.y + b, c.z + d)] * (a ? f.x : 1 - f.x) * (b ? f.y : 1 - f.y) * (d ? f.z : 1 - f.z);
    }
    out[AT(i, j, k)] = sum;
}""")
def smoke_advection(t: Trial) -> None:
    n = t.size(small=12, cpu=80, gpu=320)
    q, places, out, at = t.floats(n, n, n), np.indices((n, n, n)).reshape(3, -1), t.output(n**3), t.sample(n**3)
    velocity = 2 * np.sin(places[::-1] / 20, dtype=f32)
    t.launch("advect", (n, n, n), None, out, t.upload(q), t.upload(velocity.T), n)
    t.expect(out, ndimage.map_coordinates(q, (places - velocity)[:, at].clip(0, n - 1.001), order=1), at=at)


@workload("grids", """
kernel void adjust(global uchar *out, global const uchar *in, global const uchar *curves, int width) {
    const int channel = get_global_id(0), at = (get_global_id(2) * width + get_global_id(1)) * 3 + channel;
    out[at] = curves[channel * 256 + in[at]];
}""")
def channels_first(t: Trial) -> None:
    n = t.size(small=32, cpu=800, gpu=4000)
    a, curves = t.ints(n * n, 3, high=256, dtype=u8), t.ints(3, 256, high=256, dtype=u8)
    out = t.output(a.size, u8)
    t.launch("adjust", (3, n, n), None, out, t.upload(a), t.upload(curves), n)
    t.expect(out, curves[np.arange(3), a])


@workload("grids", """
kernel void eliminate(global double *next, global const double *m, int n, int pivot) {
    const int row = get_global_id(0);
    const double factor = row == pivot ? 0 : m[row * n + pivot] / m[pivot * n + pivot];
    for (int column = 0; column < n; column++)
        next[row * n + column] = m[row * n + column] - factor * m[pivot * n + column];
}""")
def row_elimination(t: Trial) -> None:
    n = t.size(small=40, cpu=300, gpu=2000)
    m = t.floats(n, n, dtype=f64) + n * np.eye(n)
    source, buffers = t.upload(m), [t.output(n * n, f64) for _ in range(2)]
    for pivot in range(30):
        t.launch("eliminate", (n,), None, buffers[pivot % 2], source, n, pivot)
        source = buffers[pivot % 2]
        m = m - np.outer(np.where(np.arange(n) == pivot, 0, m[:, pivot] / m[pivot, pivot]), m[pivot])
    t.expect(source, m, tol=1e-12)


@workload("grids", """
kernel void dedisperse(global float *out, global const uchar *samples, global const int *delays, int channels, int n) {
    const int trial = get_global_id(0) / (n / 2), time = get_global_id(0) % (n / 2);
    float sum = 0;
    for (int c = 0; c < channels; c++) sum += samples[c * n + time + delays[trial * channels + c]];
    out[get_global_id(0)] = sum;
}""")
def dedispersion(t: Trial) -> None:
    n, trials, channels = t.size(small=200, cpu=6000, gpu=200_000), t.size(small=2, cpu=32, gpu=128), 128
    samples, delays = t.ints(channels, n, high=256, dtype=u8), t.ints(trials, channels, high=n // 2)
    out, at = t.output(trials * n // 2), t.sample(trials * n // 2)
    t.launch("dedisperse", (trials * n // 2,), None, out, t.upload(samples), t.upload(delays), channels, n)
    trial, time = np.divmod(at, n // 2)
    t.expect(out, samples[np.arange(channels), time[:, None] + delays[trial]].sum(1).astype(f32), at=at)
