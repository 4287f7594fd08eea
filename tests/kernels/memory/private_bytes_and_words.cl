// launch: global 17
// expect: out[17] = i % 4 == 3 ? 9 : i + i % 4 + 1
kernel void test(global int *out) {
    int i = get_global_id(0);
    uint words[3] = { 0, 0x03020100 + 0x01010101 * i, 9 };
    out[i] = ((uchar *)words)[5 + i % 4];
}
