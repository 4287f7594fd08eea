// Two planes of three lines of five, in bytes on the way in and in words on the way out.
// launch: global 20, local 20
// given: in[100] = i
// expect: out[24] = 1 + i / 12 * 40 + i / 4 % 3 * 7 + i % 4
kernel void test(global const uchar *in, global uchar *out) {
    local uint tile[12];
    event_t event = async_work_group_copy_3D3D(tile, 0, in, 1, 1, 5, 3, 2, 7, 40, 8, 24, 0);
    wait_group_events(1, &event);
    event = async_work_group_copy_2D2D(out, 0, tile, 0, 4, 1, 6, 2, 1, 0);
    wait_group_events(1, &event);
}
