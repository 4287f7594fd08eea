// Overflow of `int` is undefined, but generators like this one are common and expect it to wrap.
// launch: global 64
// expect: out[64] = wrapping(i)
int wrapping(uint seed) {
    for (int round = 0; round < 3; round++) seed = seed * 1103515245 + 12345;
    return (int)(seed + 0x7ed55d16) / 65536;
}

kernel void test(global int *out) {
    int seed = get_global_id(0);
    for (int round = 0; round < 3; round++) seed = seed * 1103515245 + 12345;
    out[get_global_id(0)] = (seed + 0x7ed55d16) / 65536;
}
