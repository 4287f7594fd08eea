// launch: global 12
// given: in[12] = i % 2 ? INT_MAX - i : i; n = 3
// expect: out[12] = i % 2 ? 3L * (int)((uint)in[i] * 4) : 24 * i
kernel void test(global const int *in, global long *out, int n) {
    int x = in[get_global_id(0)];
    long sum = 0;
    for (int k = 0; k < n; k++) {
        if (x < 100) sum += x * 4;
        sum += (int)((uint)x * 4);
    }
    out[get_global_id(0)] = sum;
}
