// launch: global 111, local 37
// given: tile[37]
// expect: out[111] = (i % 37 + 1) * (i % 37 + 2) / 2
kernel void test(global int *out, local int *tile) {
    int lid = get_local_id(0);
    tile[lid] = lid + 1;
    for (int step = 1; step < get_local_size(0); step *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        int left = lid >= step ? tile[lid - step] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        tile[lid] += left;
    }
    out[get_global_id(0)] = tile[lid];
}
