// launch: global 32, local 16
// given: tickets = 0 0
// expect: total = 496; tickets = 32 32
kernel void test(volatile global int *tickets, volatile global int *total) {
    int mine = atomic_inc(tickets);
    while (atomic_or(tickets + 1, 0) != mine) {}
    *total += get_global_id(0);
    atomic_inc(tickets + 1);
}
