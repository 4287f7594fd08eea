// launch: global 6
// given: in = 2.5 -2.5 3.5 1e10 -1e10 nan
// expect: out = 2 2 3 2 -2 -2 -2 0 3 4 4 3 2147483647 2147483647 2147483647 255 -2147483648 -2147483648 -2147483648 0 0 0 0 0
kernel void test(global const float *in, global int4 *out) {
    float x = in[get_global_id(0)];
    out[get_global_id(0)] = (int4)(convert_int_sat(x), convert_int_sat_rte(x), convert_int_sat_rtp(x), convert_uchar_sat(x));
}
