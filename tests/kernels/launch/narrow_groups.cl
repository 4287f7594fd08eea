// launch: global 60, local 1
// launch: global 60, local 2
// launch: global 60, local 3
// launch: global 4x15, local 2x5
// launch: global 2x6x5, local 1x3x5
// expect: out[60] = 1
kernel void test(global int *out) {
    local size_t tile[15];
    size_t size = get_local_size(0) * get_local_size(1) * get_local_size(2);
    size_t lid = (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
    size_t group = (get_group_id(2) * get_num_groups(1) + get_group_id(1)) * get_num_groups(0) + get_group_id(0);
    tile[lid] = group * size + lid;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[tile[size - 1 - lid]]++;
}
