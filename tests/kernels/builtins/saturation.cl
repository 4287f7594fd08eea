// launch: global 4
// given: reals = -1e30 -0.75 4294967296 nan
// given: longs = -9223372036854775808 -1 200 4294967296
// expect: out = -9223372036854775808 0 -128 0 -1 0 -1 0 4294967296 4294967295 127 200 0 0 127 4294967295
kernel void test(global const float *reals, global const long *longs, global long4 *out) {
    size_t i = get_global_id(0);
    out[i] = (long4)(convert_long_sat_rtn(reals[i]), convert_uint_sat(reals[i]), convert_char_sat(longs[i]),
                     convert_uint_sat(longs[i]));
}
