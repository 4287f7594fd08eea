// launch: global 37
// given: cells = 0 0 0 0 0 0 -1 0 0
// expect: cells = 342 -342 19 -19 -5 31 -63 62 38
kernel void test(global int *cells) {
    int i = get_global_id(0);
    if (i % 2) return;
    atomic_add(cells, i);
    atomic_sub(cells + 1, i);
    atomic_inc(cells + 2);
    atomic_dec(cells + 3);
    atomic_min(cells + 4, i - 5);
    atomic_max(cells + 5, i - 5);
    atomic_and(cells + 6, ~i);
    atomic_or(cells + 7, i);
    atomic_xor(cells + 8, i);
}
