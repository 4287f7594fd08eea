// launch: global 30, local 10
// given: n = 3
// expect: out[30] = (i + i / 10 * 2) % 10 + 300 * (i / 10)
kernel void test(global int *out, int n) {
    local int tile[10];
    int lid = get_local_id(0), x = lid;
    for (int a = 0; a < get_group_id(0); a++)
        for (int b = 0; b < n; b++) {
            x += 100;
            if (b == 1) continue;
            tile[lid] = x;
            barrier(CLK_LOCAL_MEM_FENCE);
            x = tile[(lid + 1) % 10];
            barrier(CLK_LOCAL_MEM_FENCE);
        }
    out[get_global_id(0)] = x;
}
