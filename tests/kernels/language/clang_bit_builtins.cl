// launch: global 1
// given: in = 0x12345678
// expect: out = 0x7856 0x78563412 0x78563412 0x01000000 0x1e6a2c48 0x23456781 0x87 4 0 1 5 1 0 1
kernel void test(global const uint *in, global uint *out) {
    uint n = *in;
    out[0] = __builtin_bswap16(n);
    out[1] = __builtin_bswap32(n);
    vstore2(as_uint2(__builtin_bswap64(n | 1ul << 32)).yx, 0, out + 2);
    out[4] = __builtin_bitreverse32(n);
    out[5] = __builtin_rotateleft32(n, 36);
    out[6] = __builtin_rotateright8(n, 4);
    out[7] = __builtin_ffs(n);
    out[8] = __builtin_ffsll(n - n);
    out[9] = __builtin_parity(n);
    out[10] = __builtin_labs(-5);
    out[11] = __builtin_isnan(as_float(n | 0x7f800000));
    out[12] = __builtin_isinf(1.0);
    out[13] = __builtin_expect_with_probability(n > 0, 1, 0.9);
}
