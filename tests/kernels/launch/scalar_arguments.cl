// launch: global 1
// given: c = -3; s = 65535; l = -5000000000; f = 0.5; d = 0.125; v = 1 2
// expect: out = -3 65535 -5000000000 0.5 0.125 2
kernel void test(char c, ushort s, long l, float f, double d, short2 v, global double *out) {
    out[0] = c, out[1] = s, out[2] = l, out[3] = f, out[4] = d, out[5] = v.y;
}
