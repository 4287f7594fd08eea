// launch: global 6
// expect: out = 18 18 72 36 126 54
kernel void test(global uint *out) {
    uint x = get_global_id(0), n = 0;
    if (x & 1) goto late;
early:
    x = x * 3 + 1;
late:
    x += n;
    if (++n < 3) goto early;
    out[get_global_id(0)] = x;
}
