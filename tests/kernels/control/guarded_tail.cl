// Work-items past the end must touch nothing.
// launch: global 128, local 64
// launch: global 102, local 3
// given: in[101] = i; n = 101
// expect: out[101] = 2 * i + 1
kernel void test(global const int *in, global int *out, int n) {
    int i = get_global_id(0);
    if (i >= n) return;
    out[i] = 2 * in[i] + 1;
}
