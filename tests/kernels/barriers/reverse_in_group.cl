// launch: global 8, local 4
// expect: out = 3 2 1 0 7 6 5 4
kernel void reverse_in_group(global int *out) {
    local int tile[4];
    tile[get_local_id(0)] = get_global_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = tile[3 - get_local_id(0)];
}
