// launch: global 40x12, local 8x4
// given: in[385] = i * i % 101; w = 35; h = 11
// expect: out[385] = i % 35 % 34 && i / 35 % 10 ? in[i - 1] + in[i + 1] + in[i - 35] + in[i + 35] : 0
kernel void test(global const int *in, global int *out, uint w, uint h) {
    uint x = get_global_id(0), y = get_global_id(1), at = y * w + x;
    if (x > 0 && y > 0 && x < w - 1 && y < h - 1) out[at] = in[at - 1] + in[at + 1] + in[at - w] + in[at + w];
}
