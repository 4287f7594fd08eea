// launch: global 1
// given: bytes[24] = i; one = 1
// expect: bytes = 0 0 0 128 63 5 97 98 99 9 10 10 11 12 15 16 16 7 7 7 7 7 7 23
kernel void test(global uchar *bytes, float one) {
    uint bits;
    __builtin_memcpy(&bits, &one, sizeof bits);
    __builtin_memcpy(bytes + 1, &bits, 4);
    __builtin_memcpy(bytes + 6, "abc", 3);
    __builtin_memmove(bytes + 11, bytes + 10, 3);
    __builtin_memmove(bytes + 14, bytes + 15, 2);
    __builtin_memset(bytes + 17, 256 + 7, 6 * one);
}
