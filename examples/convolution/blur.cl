// `in` has a border of one pixel.
kernel void blur(global float *out, global const float *in, constant float *weights, int side) {
    int y = get_global_id(0), x = get_global_id(1);
    float sum = 0;
    for (int j = 0; j < 3; j++)
        for (int i = 0; i < 3; i++) sum += weights[3 * j + i] * in[(y + j) * (side + 2) + x + i];
    out[y * side + x] = sum;
}

kernel void blur_fixed(global float *out, global const float *in, constant float *weights, int side) {
    int x = get_global_id(0), y = get_global_id(1);
    float sum = 0;
    for (int j = 0; j < 3; j++)
        for (int i = 0; i < 3; i++) sum += weights[3 * j + i] * in[(y + j) * (side + 2) + x + i];
    out[y * side + x] = sum;
}
