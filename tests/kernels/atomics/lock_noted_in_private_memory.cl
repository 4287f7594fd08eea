// launch: global 24, local 24
// given: at = 17; lock = 0
// expect: total = 276
kernel void test(volatile global int *lock, volatile global int *total, int at) {
    int done[40] = {0};
    int mine = (get_local_id(0) + at) % 40;
    while (!done[(at + get_global_id(0)) % 40])
        if (atomic_xchg(lock, 1) == 0) {
            *total += get_local_id(0);
            done[mine] = 1;
            atomic_xchg(lock, 0);
        }
}
