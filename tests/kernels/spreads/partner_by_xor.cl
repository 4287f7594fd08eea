// The partner is in the same vector for small distances, and in another for large ones.
// launch: global 256, local 128
// given: in[256] = noise(i) % 1000; distances = 1 6 16 37 127; rounds = 5
// expect: out[1280] = in[i % 256 ^ distances[i / 256]] % 2 ? in[i % 256] : 0
kernel void test(global const int *in, global const uint *distances, global int *out, int rounds) {
    uint id = get_global_id(0);
    for (int round = 0; round < rounds; round++) {
        uint partner = id ^ distances[round];
        if (in[id] % 2) out[round * 256 + partner] = in[partner];
    }
}
