// launch: global 20
// expect: out[20] = i % 2 ? 100 * i + 7 : 700 + i
kernel void test(global int *out) {
    int i = get_global_id(0), a = i, b = i;
    int *targets[2] = { &a, &b };
    *targets[i % 2] = 7;
    out[i] = 100 * a + b;
}
