// After a store nothing can start again, so each access tests its own addresses.
// launch: global 210, local 70
// given: in[210] = noise(i) % 100; pairs[420] = i; n = 210; width = 70
// expect: first[210] = 1
// expect: out[210] = in[i < 2 ? 0 : i - 2] + in[(i + 9) % n] + in[i / width] + pairs[2 * (i > 206 ? 209 : i + 3) + 1]
// expect: rotated[210] = in[(i + 205) % n]
kernel void test(global const short *in, global const int2 *pairs, global int *first, global int *out,
                 global short *rotated, int n, int width) {
    int i = get_global_id(0);
    first[i] = 1;
    int2 pair = pairs[min(i + 3, n - 1)];
    out[i] = in[max(i - 2, 0)] + in[(i + 9) % n] + in[i / width] + (pair.x < pair.y ? pair.y : -1);
    rotated[i + 5 < n ? i + 5 : i + 5 - n] = in[i];
}
