// launch: global 5
// expect: out[5] = 20000 - 1000 * i + i
kernel void test(global int *out) {
    int i = get_global_id(0), big[20001];
    for (int k = 0; k <= 20000; k += 1000) big[k] = k + i;
    out[i] = big[20000 - 1000 * i];
}
