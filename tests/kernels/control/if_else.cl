// launch: global 8
// expect: out = 0 -1 20 -3 40 105 60 107
kernel void test(global int *out) {
    int i = get_global_id(0), x;
    if (i % 2 == 0) x = 10 * i;
    else if (i < 4) x = -i;
    else x = 100 + i;
    out[i] = x;
}
