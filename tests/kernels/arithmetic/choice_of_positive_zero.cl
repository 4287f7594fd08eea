// launch: global 4
// given: in[4] = i % 2 ? 0xbf800000 : 0x80000000
// expect: out[4] = i % 2 ? 0xbf800000 : 0
kernel void test(global const uint *in, global uint *out) {
    float x = as_float(in[get_global_id(0)]);
    out[get_global_id(0)] = as_uint(x < 0.0f ? x : 0.0f);
}
