// launch: global 24, local 8
// launch: global 7, local 1
// launch: global 320, local 64
// given: in[211] = i; n = 211
// expect: out[211] = 3 * i
kernel void test(global const float *in, global float *out, uint n) {
    for (uint i = get_global_id(0); i < n; i += get_global_size(0)) out[i] += 3 * in[i];
}
