// launch: global 1
// expect: out = -1 0 0 -1 -1 -1 7 2 0 -127 1 1 3 4 5 6
kernel void test(global int2 *out) {
    int2 v = (int2)(0, 5);
    char2 c = (char2)(-1, -128);
    long2 wide = (double2)(1, 2) == 2.0 || (long2)(1, 0);
    int8 counting = (int8)(0, 1, 2, 3, 4, 5, 6, 7);
    out[0] = !v;
    out[1] = v && 3;
    out[2] = convert_int2(wide);
    out[3] = (int2)(-1, 1) ? 7 : (int2)(1, 2);
    out[4] = convert_int2(++c);
    out[5] = convert_int2((uchar2)(255, 128) >> (uchar2)(15, 7));
    out[6] = (int2)(counting.odd.lo.y, counting.hi.even[0]);
    counting.hi.odd.y--;
    out[7] = counting.s57;
}
