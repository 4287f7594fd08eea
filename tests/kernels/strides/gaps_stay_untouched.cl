// Both buffers end at the last element used.
// launch: global 32
// launch: global 32, local 4
// given: in[125] = i; out[94] = -1
// expect: out[94] = i % 3 ? -1 : i / 3 * 4
kernel void test(global const short *in, global int *out) { out[3 * get_global_id(0)] = in[4 * get_global_id(0)]; }
