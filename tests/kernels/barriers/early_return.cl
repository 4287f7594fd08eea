// A whole group returns before the barrier, and single work-items after it.
// launch: global 12, local 4
// expect: out = 0 2 1 0 0 0 0 0 0 10 9 8
kernel void test(global int *out) {
    local int tile[4];
    if (get_group_id(0) == 1) return;
    tile[get_local_id(0)] = get_global_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) return;
    out[get_global_id(0)] = tile[3 - get_local_id(0)];
}
