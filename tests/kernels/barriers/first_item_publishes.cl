// What one work-item read before it wrote must stay its own across the barrier.
// launch: global 48, local 24
// given: cells = 5 6
// expect: out[48] = i % 24 ? 105 + i / 24 : 5 + i / 24; cells = 105 106
kernel void test(global int *cells, global int *out) {
    int seen;
    if (get_local_id(0) == 0) {
        seen = cells[get_group_id(0)];
        cells[get_group_id(0)] = seen + 100;
    }
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (get_local_id(0) != 0) seen = cells[get_group_id(0)];
    out[get_global_id(0)] = seen;
}
