// launch: global 48, local 16
// given: lock = 0
// expect: total = 1128; lock = 0
kernel void test(volatile global int *lock, volatile global int *total) {
    while (atomic_cmpxchg(lock, 0, 1) != 0) {}
    *total += get_global_id(0);
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    atomic_xchg(lock, 0);
}
