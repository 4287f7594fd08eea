// launch: global 21
// given: in[141] = i; stride = 7; none = 0
// expect: out[21] = 7 * i + 5
kernel void test(global const int *in, global int *out, int stride, int none) {
    int i = get_global_id(0);
    out[i] = in[i * stride] + in[i * none + 5];
}
