// The specification forbids this, but programs do it and GPUs forgive it.
// launch: global 32, local 16
// given: n = 21
// expect: out[21] = i & ~1
kernel void test(global int *out, int n) {
    local int tile[16];
    int i = get_global_id(0);
    if (i >= n) return;
    tile[get_local_id(0)] = i;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = tile[get_local_id(0) & ~1];
}
