// An update whose result is unused must still come before a later read.
// launch: global 40, local 20
// given: counts[2]
// expect: out[40] = 20
kernel void test(global int *counts, global int *out) {
    atomic_inc(counts + get_group_id(0));
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[get_global_id(0)] = counts[get_group_id(0)];
}
