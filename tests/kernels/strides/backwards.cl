// launch: global 43
// given: in[85] = i; n = 43
// expect: out[43] = 2 * i
kernel void test(global const double *in, global double *out, int n) {
    int i = get_global_id(0);
    out[n - 1 - i] = in[84 - 2 * i];
}
