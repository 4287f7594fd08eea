// Each group takes another way, with barriers of its own, in a called function.
// launch: global 12, local 4
// expect: out = 1 2 3 0 14 16 10 12 8 9 10 11
int pass_left(int x, local int *tile) {
    tile[get_local_id(0)] = x;
    barrier(CLK_LOCAL_MEM_FENCE);
    x = tile[(get_local_id(0) + 1) % 4];
    barrier(CLK_LOCAL_MEM_FENCE);
    return x;
}

kernel void test(global int *out) {
    local int tile[4];
    int x = get_global_id(0);
    if (get_group_id(0) == 0) x = pass_left(x, tile);
    else if (get_group_id(0) == 1) x = pass_left(2 * pass_left(x, tile) + 2, tile);
    out[get_global_id(0)] = x;
}
