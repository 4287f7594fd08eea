// launch: global 10, local 5
// given: bytes[5]; doubles[5]
// expect: out = 444 333 222 111 0 444 333 222 111 0
kernel void test(local char *bytes, local double *doubles, global int *out) {
    local short shorts[5];
    int lid = get_local_id(0);
    bytes[lid] = lid;
    shorts[lid] = 10 * lid;
    doubles[lid] = 100 * lid;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = bytes[4 - lid] + shorts[4 - lid] + doubles[4 - lid];
}
