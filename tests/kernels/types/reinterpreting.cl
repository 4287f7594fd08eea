// launch: global 2
// given: in = 1 -2
// expect: out = 0x3f 0x80 0 0 0xc0 0 0 0
kernel void test(global const float *in, global uchar4 *out) { out[get_global_id(0)] = as_uchar4(in[get_global_id(0)]).wzyx; }
