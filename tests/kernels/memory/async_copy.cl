// launch: global 16, local 8
// given: in[40] = i
// expect: out[40] = 2 * i
kernel void test(global const int *in, global int *out) {
    local int tile[20];
    event_t copied = async_work_group_copy(tile, in + 20 * get_group_id(0), 20, 0);
    wait_group_events(1, &copied);
    for (int k = get_local_id(0); k < 20; k += 8) tile[k] *= 2;
    barrier(CLK_LOCAL_MEM_FENCE);
    copied = async_work_group_copy(out + 20 * get_group_id(0), tile, 20, 0);
    wait_group_events(1, &copied);
}
