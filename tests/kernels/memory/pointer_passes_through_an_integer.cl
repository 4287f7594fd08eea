// launch: global 18
// given: data[18] = i
// expect: data[18] = 2 * i + 2
kernel void test(global int *data) {
    int i = get_global_id(0), own = i;
    *(global int *)((uintptr_t)data + 4 * i) += 1;
    *(int *)(((uintptr_t)&own + 3) & ~3UL) += 1;
    data[i] += own;
}
