// launch: global 48, local 24
// given: data[48] = i
// expect: data[48] = 2 * (i / 24 * 24 + 23 - i % 24)
kernel void test(global int *data) {
    global int *mine = data + get_group_id(0) * 24;
    int lid = get_local_id(0);
    mine[lid] *= 2;
    barrier(CLK_GLOBAL_MEM_FENCE);
    int other = mine[23 - lid];
    barrier(CLK_GLOBAL_MEM_FENCE);
    mine[lid] = other;
}
