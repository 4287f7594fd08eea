// Indices that are neither uniform nor linear, but lie at known distances within an aligned vector.
// launch: global 192, local 64
// launch: global 192, local 1
// given: in[400] = noise(i) % 1000; bytes[96] = i; n = 150
// expect: halved[192] = in[i / 2] + bytes[i / 2] + in[i ^ 5] + (i < n ? in[(i & ~3) * 2 + (i & 3) + 4] : 0)
// expect: spread[384] = i & 4 ? 0 : (i / 8 * 4 + i % 4) % 3 ? in[i / 8 * 4 + i % 4] : 0
kernel void test(global const int *in, global const uchar *bytes, global int *halved, global int *spread, uint n) {
    uint i = get_global_id(0), wide = (i & ~3) * 2 + (i & 3);
    int sum = in[i / 2] + bytes[i >> 1] + in[i ^ 5];
    if (i < n) sum += in[wide + 4];
    halved[i] = sum;
    if (i % 3) spread[wide] = in[i];
}
