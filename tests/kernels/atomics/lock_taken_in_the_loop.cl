// launch: global 24, local 24
// expect: total = 276
kernel void test(global int *total) {
    volatile local int lock, sum;
    if (get_local_id(0) == 0) lock = sum = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (bool done = false; !done;)
        if (atomic_xchg(&lock, 1) == 0) {
            sum += get_local_id(0);
            done = true;
            atomic_xchg(&lock, 0);
        }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) *total = sum;
}
