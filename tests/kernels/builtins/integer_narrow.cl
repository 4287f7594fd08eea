// Every pair of a few bytes, against the same sums in int.
// launch: global 64
// given: in = -128 -127 -3 -1 0 1 100 127
// expect: wrong[64] = 0
kernel void test(global const char *in, global int *wrong) {
    int i = get_global_id(0);
    char a = in[i / 8], b = in[i % 8];
    uchar u = a, v = b;
    wrong[i] = (abs(a) != abs((int)a)) | (abs_diff(a, b) != abs(a - b)) << 1
        | (add_sat(a, b) != clamp(a + b, -128, 127)) << 2 | (sub_sat(u, v) != max(u - v, 0)) << 3
        | (hadd(a, b) != (a + b) >> 1) << 4 | (rhadd(u, v) != (u + v + 1) >> 1) << 5
        | (mul_hi(a, b) != (a * b) >> 8) << 6 | (mad_sat(a, b, a) != clamp(a * b + a, -128, 127)) << 7
        | (rotate(u, v) != (uchar)(u * 257 << v % 8 >> 8)) << 8 | (upsample(a, v) != a * 256 + v) << 9
        | (clz(u) != clz((uint)u) - 24) << 10 | (mad_sat(u, v, u) != min(u * v + u, 255)) << 11;
}
