// A value loaded before the barrier must not be loaded again after it.
// launch: global 40, local 40
// expect: out[40] = 509
kernel void test(global int *out) {
    local int cell;
    if (get_local_id(0) == 39) cell = 5;
    barrier(CLK_LOCAL_MEM_FENCE);
    int before = cell;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) cell = 9;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = 100 * before + cell;
}
