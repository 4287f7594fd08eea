// launch: global 1001
// launch: global 1001, local 1
// launch: global 1001, local 7, offset 3
// launch: global 77x13, offset 5x9
// launch: global 1x1001
// launch: global 7x11x13, local 1x11x1
// launch: global 1x1x1001, local 1x1x13
// expect: counts[1001] = 1
kernel void test(global int *counts) {
    size_t at = 0;
    for (int dim = 2; dim >= 0; dim--) at = at * get_global_size(dim) + get_global_id(dim) - get_global_offset(dim);
    counts[at]++;
}
