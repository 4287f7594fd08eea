// launch: global 11
// expect: out[11] = 6 + i + 100 * (3 + i)
kernel void test(global int *out) {
    int i = get_global_id(0), count = 0;
    for (uchar k = 250; k != i; k++) count++;
    for (uint k = i + 2; k < 1000; k--) count += 100;
    out[i] = count;
}
