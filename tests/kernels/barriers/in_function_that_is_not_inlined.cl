// launch: global 40, local 20
// expect: out[40] = i / 20 * 20 + (i + 3) % 20
__attribute__((noinline)) int pass_left(int x, local int *tile) {
    barrier(CLK_LOCAL_MEM_FENCE);
    tile[get_local_id(0)] = x;
    barrier(CLK_LOCAL_MEM_FENCE);
    return tile[(get_local_id(0) + 1) % 20];
}

kernel void test(global int *out) {
    local int tile[20];
    out[get_global_id(0)] = pass_left(pass_left(pass_left(get_global_id(0), tile), tile), tile);
}
