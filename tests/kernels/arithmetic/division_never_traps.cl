// The results of the last two divisions are open, but stay the same at every width.
// launch: global 5
// given: a = 47 -47 47 47 -2147483648; b = 5 5 -5 0 -1; rest[10]
// expect: out = 9 2 -9 -2 -9 2
kernel void test(global const int *a, global const int *b, global int *out, global int *rest) {
    int i = get_global_id(0);
    global int *to = i < 3 ? out : rest;
    to[2 * i] = a[i] / b[i];
    to[2 * i + 1] = a[i] % b[i];
}
