// launch: global 4
// given: in[4] = i % 2
// expect: out[4] = i % 2 ? 0x3f800000 : 0x80000000
kernel void test(global const uint *in, global uint *out) {
    float x = in[get_global_id(0)];
    out[get_global_id(0)] = as_uint(-0.0f < x ? x : -0.0f);
}
