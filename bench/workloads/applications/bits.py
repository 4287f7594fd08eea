"""Hashes, ciphers and text."""

import hashlib
import math
import zlib

import numpy as np

from trial import Trial, workload

i32, u8, u32, u64 = np.int32, np.uint8, np.uint32, np.uint64


def sha256_constants(root: int, count: int) -> str:
    """The first 32 bits of the fractions of the primes' square or cube roots."""
    primes = [n for n in range(2, 312) if all(n % factor for factor in range(2, n))]
    return ", ".join(f"{int(math.modf(prime ** (1 / root))[0] * 2 ** 32):#x}" for prime in primes[:count])


@workload("hash", f"""
constant uint K[64] = {{{sha256_constants(3, 64)}}};
constant uint START[8] = {{{sha256_constants(2, 8)}}};""" + """
#define ROTR(x, n) rotate((x), 32u - (n))
kernel void sha256(global uint *digests, global const uint *messages) {
    const size_t id = get_global_id(0);
    uint w[64] = {0};
    for (int i = 0; i < 8; i++) w[i] = as_uint(as_uchar4(messages[8 * id + i]).s3210);
    w[8] = 0x80000000;
    w[15] = 256;
    for (int i = 16; i < 64; i++)
        w[i] = w[i - 16] + (ROTR(w[i - 15], 7) ^ ROTR(w[i - 15], 18) ^ w[i - 15] >> 3)
             + w[i - 7] + (ROTR(w[i - 2], 17) ^ ROTR(w[i - 2], 19) ^ w[i - 2] >> 10);
    uint a = START[0], b = START[1], c = START[2], d = START[3], e = START[4], f = START[5], g = START[6], h = START[7];
    for (int i = 0; i < 64; i++) {
        uint t1 = h + (ROTR(e, 6) ^ ROTR(e, 11) ^ ROTR(e, 25)) + bitselect(g, f, e) + K[i] + w[i];
        uint t2 = (ROTR(a, 2) ^ ROTR(a, 13) ^ ROTR(a, 22)) + bitselect(a, b, a ^ c);
        h = g; g = f; f = e; e = d + t1; d = c; c = b; b = a; a = t1 + t2;
    }
    vstore8((uint8)(a, b, c, d, e, f, g, h) + vload8(0, START), id, digests);
}""")
def sha256(t: Trial) -> None:
    n = t.size(small=128, cpu=1 << 17, gpu=1 << 24)
    messages, out = t.ints(n, 32, high=256, dtype=u8), t.output(8 * n, u32)
    t.launch("sha256", (n,), None, out, t.upload(messages))
    at = t.sample(n)
    digests = b"".join(hashlib.sha256(message.tobytes()).digest() for message in messages[at])
    t.expect(out, np.frombuffer(digests, ">u4").astype(u32).reshape(-1, 8), at=at)


@workload("hash", """
#define QUARTER(a, b, c, d) \\
    a += b; d = rotate(d ^ a, (uint4)16); c += d; b = rotate(b ^ c, (uint4)12); \\
    a += b; d = rotate(d ^ a, (uint4)8);  c += d; b = rotate(b ^ c, (uint4)7);
kernel void chacha20(global uint16 *out, global const uint16 *in, uint16 state) {
    state.sc += get_global_id(0);
    uint4 a = state.s0123, b = state.s4567, c = state.s89ab, d = state.scdef;
    for (int round = 0; round < 10; round++) {
        QUARTER(a, b, c, d)
        b = b.yzwx; c = c.zwxy; d = d.wxyz;
        QUARTER(a, b, c, d)
        b = b.wxyz; c = c.zwxy; d = d.yzwx;
    }
    out[get_global_id(0)] = in[get_global_id(0)] ^ ((uint16)(a, b, c, d) + state);
}""")
def chacha20(t: Trial) -> None:
    n = t.size(small=128, cpu=1 << 18, gpu=1 << 24)
    text, key = t.ints(n, 16, high=1 << 32, dtype=u32), t.ints(16, high=1 << 32, dtype=u32)
    out = t.output(16 * n, u32)
    t.launch("chacha20", (n,), (64,), out, t.upload(text), key)
    at = t.sample(n)
    start = np.tile(key, (at.size, 1))
    start[:, 12] += at.astype(u32)
    x = start.copy()
    for slant in [0, 1] * 10:
        a, b, c, d = (4 * row + (np.arange(4) + slant * row) % 4 for row in range(4))
        for total, added, mixed, count in [(a, b, d, 16), (c, d, b, 12), (a, b, d, 8), (c, d, b, 7)]:
            x[:, total] += x[:, added]
            word = x[:, mixed] ^ x[:, total]
            x[:, mixed] = word << count | word >> 32 - count
    t.expect(out, text[at] ^ x + start, at=at)


@workload("hash", """
kernel void crc32(global uint *sums, global const uchar *data, uint length) {
    local uint table[256];
    for (uint i = get_local_id(0); i < 256; i += get_local_size(0)) {
        uint entry = i;
        for (int bit = 0; bit < 8; bit++) entry = entry & 1 ? entry >> 1 ^ 0xEDB88320u : entry >> 1;
        table[i] = entry;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    global const uchar *p = data + get_global_id(0) * length, *end = p + length;
    uint crc = ~0u;
    while (p != end) crc = table[(crc ^ *p++) & 0xFF] ^ crc >> 8;
    sums[get_global_id(0)] = ~crc;
}""")
def crc_packets(t: Trial) -> None:
    n = t.size(small=64, cpu=1 << 14, gpu=1 << 20)
    data, out = t.ints(n, 500, high=256, dtype=u8), t.output(n, u32)
    t.launch("crc32", (n,), (64,), out, t.upload(data), u32(500))
    at = t.sample(n)
    t.expect(out, np.array([zlib.crc32(packet.tobytes()) for packet in data[at]], u32), at=at)


@workload("hash", """
ulong scramble(ulong x) {
    x = (x ^ x >> 32) * 0x9E3779B97F4A7C15UL;
    return x ^ x >> 29;
}
kernel void find(global int *found, global const ulong *wanted, global const ulong *slots, uint mask) {
    ulong key = wanted[get_global_id(0)];
    uint slot = scramble(key) & mask;
    while (slots[slot] != key) {
        if (slots[slot] == 0) {
            found[get_global_id(0)] = -1;
            return;
        }
        slot = (slot + 1) & mask;
    }
    found[get_global_id(0)] = slot;
}""")
def hash_probe(t: Trial) -> None:
    n, size = t.size(small=1024, cpu=1 << 20, gpu=1 << 25), t.size(small=256, cpu=1 << 16, gpu=1 << 18)
    keys = t.ints(size, high=1 << 63, dtype=u64) + u64(1)
    mixed = (keys ^ keys >> 32) * u64(0x9E3779B97F4A7C15)
    slots, places = np.zeros(size, u64), np.full(size, -1, i32)
    for index, slot in enumerate(((mixed ^ mixed >> 29) % size)[:size // 2].tolist()):
        while slots[slot]:
            slot = (slot + 1) % size
        slots[slot], places[index] = keys[index], slot
    asked, out = t.ints(n, high=size), t.output(n, i32)
    t.launch("find", (n,), None, out, t.upload(keys[asked]), t.upload(slots), u32(size - 1))
    t.expect(out, places[asked])


@workload("text", """
#define LONGEST 32
kernel void edit_distance(global int *out, global const char *words, global const int *lengths,
                          constant char *query, int query_length) {
    int id = get_global_id(0), length = lengths[id];
    short row[LONGEST + 1];
    for (int j = 0; j <= query_length; j++) row[j] = j;
    for (int i = 1; i <= length; i++) {
        char letter = words[id * LONGEST + i - 1];
        int diagonal = row[0];
        row[0] = i;
        for (int j = 1; j <= query_length; j++) {
            int best = min(min(row[j], row[j - 1]) + 1, diagonal + (letter != query[j - 1]));
            diagonal = row[j];
            row[j] = best;
        }
    }
    out[id] = row[query_length];
}""")
def edit_distance(t: Trial) -> None:
    n = t.size(small=64, cpu=1 << 15, gpu=1 << 22)
    words, lengths, query = t.ints(n, 32, high=4, dtype=u8), t.ints(n, high=17) + 16, t.ints(24, high=4, dtype=u8)
    out = t.output(n, i32)
    t.launch("edit_distance", (n,), (64,), out, *map(t.upload, (words, lengths, query)), 24)
    at = t.sample(n)
    cost = np.add.outer(np.arange(33), np.arange(25))[..., None].repeat(at.size, 2)
    for i, j in np.ndindex(32, 24):
        changed = cost[i, j] + (words[at, i] != query[j])
        cost[i + 1, j + 1] = np.minimum(np.minimum(cost[i, j + 1], cost[i + 1, j]) + 1, changed)
    t.expect(out, cost[lengths[at], 24, np.arange(at.size)].astype(i32), at=at)


@workload("text", """
kernel void nearest(global int2 *out, global const ulong4 *queries, global const ulong4 *known, int count) {
    ulong4 query = queries[get_global_id(0)];
    int2 best = (int2)(INT_MAX, -1);
    for (int i = 0; i < count; i++) {
        ulong4 differing = popcount(query ^ known[i]);
        int distance = differing.x + differing.y + differing.z + differing.w;
        if (distance < best.x) best = (int2)(distance, i);
    }
    out[get_global_id(0)] = best;
}""")
def hamming_match(t: Trial) -> None:
    n = t.size(small=64, cpu=4096, gpu=1 << 17)
    queries, known, out = t.ints(n, 32, high=256, dtype=u8), t.ints(n, 32, high=256, dtype=u8), t.output(2 * n, i32)
    t.launch("nearest", (n,), None, out, t.upload(queries), t.upload(known), n)
    at = t.sample(n, 32)
    distance = np.bitwise_count(queries[at, None] ^ known).sum(2)
    t.expect(out, np.stack([distance.min(1), distance.argmin(1)], 1).astype(i32), at=at)
