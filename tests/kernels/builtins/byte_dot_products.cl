// The bytes are 1, 2, -128 or 128, and -1 or 255.
// options: -cl-std=CL3.0
// launch: global 1
// given: in = 0xff800201
// expect: out = 81414 16390 -16634 -16634 16390 2147483647 -2147483648
kernel void test(global const uint *in, global int *out) {
    out[0] = dot_4x8packed_uu_uint(*in, *in);
    out[1] = dot_4x8packed_ss_int(*in, *in);
    out[2] = dot_4x8packed_us_int(*in, *in);
    out[3] = dot(as_char4(*in), as_uchar4(*in));
    out[4] = dot(as_char4(*in), as_char4(*in));
    out[5] = dot_acc_sat(as_char4(*in), as_char4(*in), INT_MAX - 5);
    out[6] = dot_acc_sat_4x8packed_su_int(*in, *in, INT_MIN + 5);
}
