// Keeping the sum in a register must not touch memory for work-items without work.
// launch: global 40
// given: counts[40] = i < 30 ? i % 4 : 0; sums[30] = 5
// expect: sums[30] = 5 + i % 4 * i
kernel void test(global const int *counts, global int *sums) {
    int i = get_global_id(0);
    for (int k = 0; k < counts[i]; k++) sums[i] += i;
}
