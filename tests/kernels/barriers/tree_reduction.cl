// launch: global 256, local 128
// given: in[256] = i; scratch[128]
// expect: sums = 8128 24512
kernel void test(global const float *in, local float *scratch, global float *sums) {
    uint lid = get_local_id(0);
    scratch[lid] = in[get_global_id(0)];
    for (uint step = get_local_size(0) / 2; step > 0; step >>= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lid < step) scratch[lid] += scratch[lid + step];
    }
    if (lid == 0) sums[get_group_id(0)] = scratch[0];
}
