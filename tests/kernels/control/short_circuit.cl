// The right side would be out of bounds, or has an effect.
// launch: global 8
// given: in = 1 0 1 1
// expect: out = 10 1 10 10 1 1 1 1
kernel void test(global const int *in, global int *out) {
    int i = get_global_id(0), calls = 0;
    bool found = (i < 4 && in[i]) || calls++;
    out[i] = 10 * found + calls;
}
