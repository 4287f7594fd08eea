// Each lies between two floats. The results are to nearest, towards zero, up and down.
// launch: global 3
// given: in = 16777217 -16777219 2147483647
// expect: out = 16777216 16777216 16777218 16777216 -16777220 -16777218 -16777218 -16777220 2147483648 2147483520 2147483648 2147483520
kernel void test(global const int *in, global float4 *out) {
    int x = in[get_global_id(0)];
    out[get_global_id(0)] = (float4)(convert_float(x), convert_float_rtz(x), convert_float_rtp(x), convert_float_rtn(x));
}
