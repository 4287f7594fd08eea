// launch: global 1
// given: n = 33; c = -128
// expect: out = 2 -64 8589934592 -256 0 2147483584 1
kernel void test(global long *out, int n, char c) {
    out[0] = 1 << n;
    out[1] = c >> n;
    out[2] = 1L << n;
    out[3] = c << 1;
    out[4] = ((char2)c << (char2)9).x;
    out[5] = (uint)c >> n;
    out[6] = c < 1 && !(c < 1u);
}
