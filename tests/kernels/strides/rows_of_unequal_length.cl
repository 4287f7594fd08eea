// launch: global 5
// given: starts = 0 0 3 4 44 45; values[45] = i
// expect: sums = 0 3 3 940 44
kernel void test(global const int *starts, global const int *values, global int *sums) {
    int row = get_global_id(0), sum = 0;
    for (int k = starts[row]; k < starts[row + 1]; k++) sum += values[k];
    sums[row] = sum;
}
