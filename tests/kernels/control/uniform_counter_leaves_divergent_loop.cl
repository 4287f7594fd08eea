// The counter is the same for all within the loop, but not after it.
// launch: global 37
// given: table[12] = i * i; n = 11
// expect: out[37] = (i % 13 < 11 ? i % 13 : 11) * (i % 13 < 11 ? i % 13 : 11)
kernel void test(global const int *table, global int *out, int n) {
    int k;
    for (k = 0; k < n; k++)
        if (k == get_global_id(0) % 13) break;
    out[get_global_id(0)] = table[k];
}
