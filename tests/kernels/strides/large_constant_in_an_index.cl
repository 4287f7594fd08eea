// Without its constant, the address is far outside the buffer.
// launch: global 40
// given: keys[40] = 0x140000000 + i * 7 % 40; table[40] = i
// expect: out[40] = i * 7 % 40
kernel void test(global const ulong *keys, global const int *table, global int *out) {
    out[get_global_id(0)] = table[keys[get_global_id(0)] - 0x140000000];
}
