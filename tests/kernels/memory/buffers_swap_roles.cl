// launch: global 20, local 20
// given: a[20] = i; b[20]; n = 3
// expect: b[20] = (i + 3) % 20; a[20] = (i + 2) % 20
kernel void test(global int *a, global int *b, int n) {
    int i = get_global_id(0);
    for (int k = 0; k < n; k++) {
        b[i] = a[(i + 1) % 20];
        global int *old = a;
        a = b;
        b = old;
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
}
