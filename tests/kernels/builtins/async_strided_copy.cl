// Vectors of three are copied as vectors of four.
// launch: global 3, local 3
// given: in[60] = i
// expect: out[20] = i / 4 * 12 + i % 4
kernel void test(global const short *in, global short *out) {
    local short3 tile[5];
    event_t event = async_work_group_strided_copy(tile, (global const short3 *)in, 5, 3, 0);
    wait_group_events(1, &event);
    event = async_work_group_copy((global short3 *)out, tile, 5, 0);
    wait_group_events(1, &event);
}
