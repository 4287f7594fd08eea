// The first counters of a buffer are summed privately, and the rest at once.
// launch: global 2048, local 64
// given: least[3] = 1000000
// expect: counts[70000] = i < 8 ? 256 : i >= 69992 ? 512 : 0
// expect: least[3] = i
// expect: owed = -3072 -3072
kernel void test(global int *counts, global uint *least, global int *owed) {
    int id = get_global_id(0);
    atomic_inc(&counts[id % 8]);
    atomic_add(&counts[69999 - id % 8], 2);
    atomic_sub(&owed[id % 2], 3);
    atomic_min(&least[id % 3], id);
}
