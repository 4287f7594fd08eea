// A lane that waits here would keep the holder, in its own vector, from ever giving the count back.
// launch: global 64, local 64
// given: count = 1
// expect: total = 2016
kernel void test(volatile global int *count, volatile global int *total) {
    while (atomic_dec(count) <= 0) atomic_inc(count);
    *total += get_global_id(0);
    atomic_inc(count);
}
