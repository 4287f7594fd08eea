// launch: global 19
// given: words[19] = 0x01020304
// expect: words[19] = 0x0102ff04 + 0x0102
kernel void test(global uint *words) {
    int i = get_global_id(0);
    words[i] |= 0x100;
    ((global uchar *)words)[4 * i + 1] = 0xff;
    words[i] += ((global ushort *)words)[2 * i + 1];
}
