// launch: global 64
// given: in[256] = i
// expect: out[64] = (i + 250) % 256 + 1000 * ((i + 251) % 256) + (i < 3 ? 0 : i - 3) * 1000000
kernel void test(global const int *in, global int *out) {
    uint i = get_global_id(0), before = i - 3;
    out[i] = in[(uchar)(i + 250)] + 1000 * in[(char)(i + 123) + 128] + (before < 64 ? in[before] * 1000000 : 0);
}
