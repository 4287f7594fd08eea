// launch: global 37
// given: in[37] = 0.5f + i
// expect: out[37] = 1 / in[i] + 1 / sqrt(in[i]) + sin(in[i] / 16)
// tolerance: 2e-3
kernel void test(global const float *in, global float *out) {
    float x = in[get_global_id(0)];
    out[get_global_id(0)] = native_recip(x) + native_rsqrt(x) + native_sin(x / 16);
}
