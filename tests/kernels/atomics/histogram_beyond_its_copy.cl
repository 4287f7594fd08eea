// launch: global 96
// given: counts[48] = 1
// given: lowest[4] = 1000
// expect: counts[48] = i < 2 ? 2 : 3
// expect: lowest[4] = -92 -93 -94 -95
kernel void test(global int *counts, global int *lowest) {
    int i = get_global_id(0);
    atomic_min(&lowest[i % 4], -i);
    if (i < 2) return;
    atomic_sub(counts + i % 48, -1);
}
