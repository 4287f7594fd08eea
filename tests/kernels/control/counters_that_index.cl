// launch: global 20
// given: in[64] = i * i
// expect: out[20] = plain(in + 32, i)
// always: avx2/best/shape/1,1,1
int plain(global const int *middle, long n) {
    int sum = 0;
    for (long k = -n; k < n; k += 3) sum = sum * 3 % 1001 + middle[k] + middle[k + 3] % 7 + k;
    for (long k = n; k > -5; k--) sum = sum * 3 % 1001 + middle[k];
    return sum;
}

kernel void test(global const int *in, global int *out) {
    int n = get_global_id(0), sum = 0, k = -n;
    in += 32;
    while (k < n) {
        sum = sum * 3 % 1001 + in[k] + k;
        k += 3;
        sum += in[k] % 7;
    }
    for (k = n; k > -5; k--) sum = sum * 3 % 1001 + in[k];
    out[n] = sum;
}
