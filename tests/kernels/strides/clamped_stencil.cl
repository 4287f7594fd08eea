// launch: global 37x7
// launch: global 37x7, local 1x7
// given: in[259] = i % 37 + 100 * (i / 37); w = 37; h = 7
// expect: out[259] = 3 * (3 * (i % 37) + (i % 37 == 0) - (i % 37 == 36)) + 300 * (3 * (i / 37) + (i < 37) - (i >= 222))
kernel void test(global const float *in, global float *out, int w, int h) {
    int x = get_global_id(0), y = get_global_id(1);
    float sum = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++) sum += in[clamp(y + dy, 0, h - 1) * w + clamp(x + dx, 0, w - 1)];
    out[y * w + x] = sum;
}
