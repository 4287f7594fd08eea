// launch: global 96, local 16
// given: partial[6]; done = 0
// expect: total = 4560
kernel void test(volatile global int *partial, global int *done, global int *total) {
    local int last;
    atomic_add(&partial[get_group_id(0)], get_global_id(0));
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (get_local_id(0) == 0) last = atomic_inc(done) == get_num_groups(0) - 1;
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (last && get_local_id(0) < get_num_groups(0)) atomic_add(total, partial[get_local_id(0)]);
}
