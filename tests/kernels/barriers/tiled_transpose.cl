// launch: global 16x8, local 4x4
// launch: global 16x8, local 8x8
// given: in[128] = i
// expect: out[128] = i % 8 * 16 + i / 8
kernel void test(global const float *in, global float *out) {
    local float tile[8][9];
    int x = get_local_id(0), y = get_local_id(1), size = get_local_size(0);
    tile[y][x] = in[get_global_id(1) * 16 + get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[(get_group_id(0) * size + y) * 8 + get_group_id(1) * size + x] = tile[x][y];
}
