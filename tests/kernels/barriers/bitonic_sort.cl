// launch: global 32, local 32
// given: data[64] = i * 37 % 64
// expect: data[64] = i
kernel void test(global uint *data) {
    local uint keys[64];
    uint lid = get_local_id(0);
    keys[lid] = data[lid];
    keys[lid + 32] = data[lid + 32];
    for (uint size = 2; size <= 64; size *= 2)
        for (uint step = size / 2; step > 0; step /= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            uint at = 2 * lid - (lid & (step - 1)), low = keys[at], high = keys[at + step];
            if ((low > high) == ((at & size) == 0)) keys[at] = high, keys[at + step] = low;
        }
    barrier(CLK_LOCAL_MEM_FENCE);
    data[lid] = keys[lid];
    data[lid + 32] = keys[lid + 32];
}
