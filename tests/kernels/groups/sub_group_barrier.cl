// options: -cl-std=CL2.0
// launch: global 64, local 64
// expect: out[64] = i ^ 1
kernel void test(global int *out) {
    local int tile[64];
    int lid = get_local_id(0);
    tile[lid] = lid;
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    out[lid] = tile[lid ^ 1];
}
