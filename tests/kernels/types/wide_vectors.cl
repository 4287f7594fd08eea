// launch: global 19
// given: in[304] = i
// expect: out[304] = (uchar)(i ^ 15) * 3L
kernel void test(global const uchar16 *in, global long16 *out) {
    out[get_global_id(0)] = convert_long16(in[get_global_id(0)].sfedcba9876543210) * 3;
}
