// Two variables trade places between barriers, while a third passes through a region untouched.
// launch: global 64, local 32
// given: rounds = 5
// expect: out[64] = (2 * i + 3) * 10000 + (i + 2) * 100 + i % 32
kernel void test(global int *out, int rounds) {
    local int tile[32];
    int lid = get_local_id(0);
    tile[lid] = get_global_id(0);
    int a = tile[lid], b = 2 * a, kept = a % 32;
    for (int round = 0; round < rounds; round++) {
        barrier(CLK_LOCAL_MEM_FENCE);
        int old = a;
        a = b + 1;
        b = old;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[get_global_id(0)] = a * 10000 + b * 100 + kept;
}
