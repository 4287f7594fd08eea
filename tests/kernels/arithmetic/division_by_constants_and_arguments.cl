// launch: global 64
// given: in[64] = i < 2 ? INT_MAX + (uint)i : noise(i); by = 7
// expect: wrong[64] = 0
#define WRONG(x, d) ((x) / (d) * (d) + (x) % (d) != (x) || abs((x) % (d)) >= abs(d) || ((x) % (d) != 0 && ((x) % (d) < 0) != ((x) < 0)))

kernel void test(global const int *in, global int *wrong, int by) {
    int x = in[get_global_id(0)];
    long wide = x * 3000000001L;
    wrong[get_global_id(0)] = WRONG(x, 3) | WRONG(x, -8) << 1 | WRONG(x, by) << 2 | WRONG((uint)x, 7u) << 3
        | WRONG((uint)x, (uint)by) << 4 | WRONG(wide, 10L) << 5 | WRONG((ulong)wide, (ulong)by) << 6;
}
