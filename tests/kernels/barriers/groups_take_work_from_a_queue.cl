// launch: global 40, local 20
// given: next = 0; jobs = 7
// expect: out[140] = 1
kernel void test(global int *next, global int *out, int jobs) {
    local int job;
    for (;;) {
        if (get_local_id(0) == 0) job = atomic_inc(next);
        barrier(CLK_LOCAL_MEM_FENCE);
        int mine = job;
        if (mine >= jobs) break;
        out[mine * 20 + get_local_id(0)]++;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}
