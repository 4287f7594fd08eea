"""Text, tables, graphs and number theory."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import sparse

from trial import Trial, workload

i32, i64, u8, u32, u64 = np.int32, np.int64, np.uint8, np.uint32, np.uint64


@workload("discrete", """
kernel void find(global uint *hits, global const char *text, uint length, constant char *word, uint letters) {
    uint start = get_global_id(0);
    if (start + letters > length) return;
    for (uint i = 0; i < letters; i++) {
        char c = text[start + i];
        if (c >= 'A' && c <= 'Z') c += 'a' - 'A';
        if (c != word[i]) return;
    }
    atomic_or(&hits[start / 32], 1u << start % 32);
}""")
def find_word(t: Trial) -> None:
    n = t.size(small=4096, cpu=1 << 22, gpu=1 << 26)
    text, word, hits = t.ints(n, high=26, dtype=u8) + 97, np.frombuffer(b"needles", u8), t.output(n // 32, u32)
    text[t.sample(n - 7, n // 500)[:, None] + np.arange(7)] = word
    t.clear(hits)
    t.launch("find", (n,), (128,), hits, t.upload(text - 32 * t.ints(n, high=2, dtype=u8)), n, t.upload(word), 7)
    found = np.logical_and.reduce(sliding_window_view(text, n - 6) == word[:, None])
    t.expect(hits, np.packbits(found, bitorder="little").view(u32))


@workload("discrete", """
kernel void parse(global long *numbers, global const char *text, global const uint *starts) {
    const size_t field = get_global_id(0);
    global const char *p = text + starts[field];
    while (*p == ' ') p++;
    const bool negative = *p == '-';
    if (negative) p++;
    long value = 0;
    while (*p >= '0' && *p <= '9') value = value * 10 + (*p++ - '0');
    numbers[field] = negative ? -value : value;
}""")
def parse_integers(t: Trial) -> None:
    n, copies = 4096, t.size(small=1, cpu=64, gpu=2048)
    values = (t.ints(n, high=1 << 40, dtype=i64) - (1 << 39)) >> t.ints(n, high=36)
    text = np.tile(np.frombuffer("".join(f"{value:5}," for value in values).encode(), u8), copies)
    starts, out = np.r_[0, np.flatnonzero(text == ord(","))[:-1] + 1].astype(u32), t.output(n * copies, i64)
    t.launch("parse", (n * copies,), None, out, t.upload(text), t.upload(starts))
    t.expect(out, np.tile(values, copies))


@workload("discrete", """
kernel void encipher(global uint4 *out, global const uint *table, constant uint4 *keys, int rounds) {
    local uint T[256];
    for (uint i = get_local_id(0); i < 256; i += get_local_size(0)) T[i] = table[i];
    barrier(CLK_LOCAL_MEM_FENCE);
#define COLUMN(a, b, c, d) \\
    (T[a >> 24] ^ rotate(T[b >> 16 & 255], 24u) ^ rotate(T[c >> 8 & 255], 16u) ^ rotate(T[d & 255], 8u))
    uint4 s = (uint4)(0, 0, 0, get_global_id(0)) ^ keys[0];
    for (int r = 1; r <= rounds; r++)
        s = keys[r] ^ (uint4)(COLUMN(s.x, s.y, s.z, s.w), COLUMN(s.y, s.z, s.w, s.x), COLUMN(s.z, s.w, s.x, s.y),
                              COLUMN(s.w, s.x, s.y, s.z));
    out[get_global_id(0)] = s;
}""")
def table_cipher(t: Trial) -> None:
    n = t.size(small=256, cpu=1 << 17, gpu=1 << 24)
    table, keys = t.ints(256, high=1 << 32, dtype=u32), t.ints(11, 4, high=1 << 32, dtype=u32)
    out, at = t.output(4 * n, u32), t.sample(n)
    t.launch("encipher", (n,), (256,), out, t.upload(table), t.upload(keys), 10)
    s = np.outer(at, [0, 0, 0, 1]).astype(u32) ^ keys[0]
    for key in keys[1:]:
        words = [table[np.roll(s, -k, 1) >> 24 - 8 * k & 255].astype(u64) * u64(2**32 + 1) >> 8 * k for k in range(4)]
        s = key ^ np.bitwise_xor.reduce(words).astype(u32)
    t.expect(out, s, at=at)


@workload("discrete", """
#define LIMBS 4
typedef struct { ulong limb[LIMBS]; } Number;
ulong multiply_add(ulong a, ulong b, ulong c, ulong *carry) {
    ulong low = a * b + c, high = mad_hi(a, b, (ulong)(low < c));
    low += *carry;
    *carry = high + (low < *carry);
    return low;
}
Number times(Number a, Number b) {
    Number r = {{0}};
    for (int i = 0; i < LIMBS; i++) {
        ulong carry = 0;
        for (int j = 0; i + j < LIMBS; j++) r.limb[i + j] = multiply_add(a.limb[i], b.limb[j], r.limb[i + j], &carry);
    }
    return r;
}
kernel void power(global Number *out, global const Number *in, uint exponent) {
    Number base = in[get_global_id(0)], result = {{1}};
    for (; exponent; exponent >>= 1) {
        if (exponent & 1) result = times(result, base);
        base = times(base, base);
    }
    out[get_global_id(0)] = result;
}""")
def wide_powers(t: Trial) -> None:
    n, exponent = t.size(small=64, cpu=1 << 15, gpu=1 << 22), 1_234_567_891
    a, out, at = t.ints(n, 4, high=1 << 64, dtype=u64) | u64(1), t.output(4 * n, u64), t.sample(n)
    t.launch("power", (n,), (64,), out, t.upload(a), exponent)
    powers = [pow(int.from_bytes(a[i].tobytes(), "little"), exponent, 1 << 256).to_bytes(32, "little") for i in at]
    t.expect(out, np.frombuffer(b"".join(powers), u64).reshape(-1, 4), at=at)


@workload("discrete", """
kernel void butterflies(global uint *out, global const uint *in, global const uint *roots, uint span, uint prime) {
    const uint id = get_global_id(0), k = id & (span - 1), i = 2 * (id - k) + k;
    const uint u = in[i], v = (ulong)in[i + span] * roots[span + k] % prime;
    out[i] = u + v >= prime ? u + v - prime : u + v;
    out[i + span] = u >= v ? u - v : u + prime - v;
}""")
def modular_butterflies(t: Trial) -> None:
    n, prime = t.size(small=2048, cpu=1 << 18, gpu=1 << 23), 998_244_353
    a, roots = t.ints(n, high=prime, dtype=i64), t.ints(2048, high=prime, dtype=i64)
    data, table = t.upload(a.astype(u32)), t.upload(roots.astype(u32))
    for span in 1 << np.arange(10):
        source, data = data, t.output(n, u32)
        t.launch("butterflies", (n // 2,), None, data, source, table, int(span), prime)
        u, v = a.reshape(-1, 2, span).transpose(1, 0, 2)
        v = v * roots[span:2 * span]
        a = np.stack([u + v, u - v], 1).ravel() % prime
    t.expect(data, a.astype(u32))


@workload("discrete", """
kernel void shared_neighbours(global int *counts, global const int2 *edges, global const int *first,
                              global const int *neighbours) {
    const int2 e = edges[get_global_id(0)];
    int i = first[e.x], j = first[e.y], count = 0;
    while (i < first[e.x + 1] && j < first[e.y + 1]) {
        const int a = neighbours[i], b = neighbours[j];
        if (a == b) count++;
        if (a <= b) i++;
        if (b <= a) j++;
    }
    counts[get_global_id(0)] = count;
}""")
def count_triangles(t: Trial) -> None:
    n = t.size(small=200, cpu=5000, gpu=400_000)
    rows = t.ints(20 * n, high=n)
    graph = sparse.csr_array((np.ones(20 * n), (rows, (rows + t.ints(20 * n, high=150)) % n)), (n, n)).sign()
    edges = np.stack(graph.nonzero(), 1).astype(i32)
    out, at = t.output(len(edges), i32), t.sample(len(edges))
    t.launch("shared_neighbours", (len(edges),), None, out, t.upload(edges), t.upload(graph.indptr.astype(i32)),
             t.upload(graph.indices.astype(i32)))
    t.expect(out, (graph[edges[at, 0]] * graph[edges[at, 1]]).sum(1).astype(i32), at=at)


@workload("discrete", """
kernel void quartiles(global float *out, global const float *frames, int count, int pixels) {
    const int p = get_global_id(0);
    float sorted[64];
    for (int i = 0; i < count; i++) {
        const float v = frames[i * pixels + p];
        int j = i;
        for (; j > 0 && sorted[j - 1] > v; j--) sorted[j] = sorted[j - 1];
        sorted[j] = v;
    }
    out[p] = sorted[3 * count / 4] - sorted[count / 4];
}""")
def insertion_sorts(t: Trial) -> None:
    n, count = t.size(small=256, cpu=1 << 15, gpu=1 << 21), 25
    a, out = t.floats(count, n), t.output(n)
    t.launch("quartiles", (n,), None, out, t.upload(a), count, n)
    ordered = np.sort(a, 0)
    t.expect(out, ordered[3 * count // 4] - ordered[count // 4], tol=0)


@workload("discrete", """
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
kernel void revenue(global long *totals, global const int *date, global const long *price, global const uchar *discount,
                    global const uchar *region, int from, int to, uint rows) {
    long sums[8] = {0};
    const uint each = (rows + get_global_size(0) - 1) / get_global_size(0), first = get_global_id(0) * each;
    for (uint r = first; r < min(first + each, rows); r++)
        if (date[r] >= from && date[r] < to && discount[r] > 2) sums[region[r]] += price[r] * (100 - discount[r]);
    for (int g = 0; g < 8; g++)
        if (sums[g]) atom_add(&totals[g], sums[g]);
}""")
def grouped_query(t: Trial) -> None:
    n = t.size(small=5000, cpu=1_500_000, gpu=50_000_000)
    date, price, out = t.ints(n, high=2000), t.ints(n, high=10_000, dtype=i64), t.output(8, i64)
    discount, region = t.ints(n, high=10, dtype=u8), t.ints(n, high=8, dtype=u8)
    t.clear(out)
    t.launch("revenue", (4096,), (64,), out, *map(t.upload, (date, price, discount, region)), 300, 1500, n)
    kept = (date >= 300) & (date < 1500) & (discount > 2)
    t.expect(out, np.bincount(region, kept * price * (100 - discount)).astype(i64))
