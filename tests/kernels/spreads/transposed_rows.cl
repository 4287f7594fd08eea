// launch: global 48x36, local 16x4
// given: in[1728] = i; doubles[1728] = i
// expect: out[1728] = in[i % 36 * 48 + i / 36]
// expect: back[1728] = doubles[i % 48 * 36 + i / 48]
kernel void test(global const float *in, global const double *doubles, global float *out, global double *back) {
    int x = get_global_id(0), y = get_global_id(1);
    out[x * 36 + y] = in[y * 48 + x];
    back[y * 48 + x] = doubles[x * 36 + y];
}
