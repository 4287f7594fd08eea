// Values from a divergent branch and a divergent loop live across the barrier.
// launch: global 66, local 33
// expect: out[66] = (32 - i % 33) % 5 * 100 + (i % 33 & 1 ? 7 : i % 33)
kernel void test(global int *out) {
    local int tile[33];
    int lid = get_local_id(0), kept = lid, count = 0;
    if (lid & 1) kept = 7;
    while (count < lid % 5) count++;
    tile[lid] = count;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = tile[32 - lid] * 100 + kept;
}
