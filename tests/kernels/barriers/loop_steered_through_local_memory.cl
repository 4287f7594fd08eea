// The condition is uniform, though no analysis can tell.
// launch: global 36, local 12
// given: rounds = 0 3 7
// expect: out[36] = rounds[i / 12] * (i % 12)
kernel void test(global const int *rounds, global int *out) {
    local int left[12];
    int lid = get_local_id(0), sum = 0;
    left[lid] = rounds[get_global_id(0) / 12];
    for (;;) {
        barrier(CLK_LOCAL_MEM_FENCE);
        int count = left[11 - lid];
        barrier(CLK_LOCAL_MEM_FENCE);
        if (count == 0) break;
        left[lid] = count - 1;
        sum += lid;
    }
    out[get_global_id(0)] = sum;
}
