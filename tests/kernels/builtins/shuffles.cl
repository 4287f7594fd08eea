// Only the low bits of a mask count.
// launch: global 12
// expect: out[24] = i % 2 ? 10 + i / 2 % 8 : 13 - i / 2 % 4
kernel void test(global int2 *out) {
    uint i = get_global_id(0);
    int4 low = (int4)(10, 11, 12, 13), reversed = shuffle(low, (uint4)(3, 2, 1, 0));
    out[i] = (int2)(shuffle(reversed, (uint2)i).x, shuffle2(low, low + 4, (uint8)i).s7);
}
