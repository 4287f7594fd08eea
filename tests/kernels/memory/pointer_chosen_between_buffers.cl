// launch: global 30
// given: a[30] = i; b[30] = -i
// expect: a[30] = i % 3 ? i : 2 * i; b[30] = i % 3 ? 0 : -i
kernel void test(global int *a, global int *b) {
    int i = get_global_id(0);
    global int *to = i % 3 ? b : a;
    to[i] += a[i];
}
