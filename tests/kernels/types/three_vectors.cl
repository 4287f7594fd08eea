// A 3-vector takes the room of four, but `vstore3` writes three.
// launch: global 21
// given: padded[84] = i; packed[63] = -1; uint add = 100 200 300 0
// expect: packed[63] = i / 3 * 4 + 2 - i % 3 + 100 * (i % 3 + 1)
kernel void test(global const uint3 *padded, global uint *packed, uint3 add) {
    vstore3(padded[get_global_id(0)].zyx + add, get_global_id(0), packed);
}
