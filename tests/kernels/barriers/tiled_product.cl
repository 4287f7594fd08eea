// launch: global 16x16, local 8x8
// given: a[256] = i % 5; b[256] = i % 7 - 3; n = 16
// expect: c[256] = plain(a, b, i / 16, i % 16)
float plain(global const float *a, global const float *b, int row, int column) {
    float sum = 0;
    for (int k = 0; k < 16; k++) sum += a[row * 16 + k] * b[k * 16 + column];
    return sum;
}

kernel void test(global const float *a, global const float *b, global float *c, int n) {
    local float left[8][8], right[8][8];
    int x = get_local_id(0), y = get_local_id(1), column = get_global_id(0), row = get_global_id(1);
    float sum = 0;
    for (int start = 0; start < n; start += 8) {
        left[y][x] = a[row * n + start + x];
        right[y][x] = b[(start + y) * n + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < 8; k++) sum += left[y][k] * right[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[row * n + column] = sum;
}
