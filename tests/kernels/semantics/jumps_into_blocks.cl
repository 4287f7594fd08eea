// launch: global 4
// expect: out = 16 5 15 1
kernel void test(global int *out) {
    int i = get_global_id(0), sum = 0, k = 2;
    if (i == 1) goto inside;
    if (i == 2) goto dead;
    sum = 1;
    if (i == 3) goto end;
    if (0) {
    dead:;
    }
    for (k = 0; k < 3; k++) {
        int step;
    inside:
        step = 5;
        sum += step;
    }
end:
    out[i] = sum;
}
