// launch: global 210, local 70
// given: in[210] = i % 7 == 0 ? 0 : i % 3 + 1
// expect: bins = 30 60 60 60
kernel void test(global const uchar *in, global uint *bins) {
    local uint own[4];
    int lid = get_local_id(0);
    if (lid < 4) own[lid] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&own[in[get_global_id(0)]]);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lid < 4) atomic_add(&bins[lid], own[lid]);
}
