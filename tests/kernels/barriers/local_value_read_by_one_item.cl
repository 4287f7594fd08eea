// launch: global 24, local 24
// given: zero = 0
// expect: out[24] = i ? 0 : 5
kernel void test(global int *out, int zero) {
    local int cell;
    int lid = get_local_id(0), seen = 0;
    if (lid == 23) cell = 5;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lid == zero) seen = cell;
    if (lid == 0) cell = 9;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[lid] = seen;
}
