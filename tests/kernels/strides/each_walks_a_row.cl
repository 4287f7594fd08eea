// launch: global 21
// given: in[777] = i; n = 37
// expect: sums[21] = 37 * 37 * i + 666; exact[21] = 37 * 37 * i + 666
kernel void test(global const int *in, global int *sums, global float *exact, int n) {
    int row = get_global_id(0), sum = 0;
    float total = 0;
    for (int k = 0; k < n; k++) sum += in[row * n + k];
    for (int k = 0; k < n; k++) total += in[row * n + k];
    sums[row] = sum;
    exact[row] = total;
}
