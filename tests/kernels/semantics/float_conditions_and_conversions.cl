// launch: global 1
// given: in = nan -0.0 0.5 16777217
// expect: out = 1 0 1 0 1 0 1 16777216 -1
kernel void test(global const double *in, global int *out) {
    bool from_fraction = in[2];
    out[0] = in[0] && 1, out[1] = !!in[1], out[2] = from_fraction, out[3] = !in[0];
    out[4] = in[0] != in[0], out[5] = in[0] >= in[0], out[6] = 16777217 == (float)in[3];
    out[7] = (float)in[3], out[8] = -1.9 + in[1];
}
