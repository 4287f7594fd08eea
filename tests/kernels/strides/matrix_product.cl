// launch: global 19x7
// given: a[35] = i; b[95] = i % 19 == i / 19; n = 5
// expect: c[133] = i % 19 < 5 ? i / 19 * 5 + i % 19 : 0
kernel void test(global const float *a, global const float *b, global float *c, int n) {
    int column = get_global_id(0), row = get_global_id(1), width = get_global_size(0);
    for (int k = 0; k < n; k++) c[row * width + column] += a[row * n + k] * b[k * width + column];
}
