// The two loads could share a wide one, were it not for the store between them.
// launch: global 70
// given: a[140] = i; b = &a[0]; slot = 1
// expect: out[70] = 2 * i + 1000
kernel void test(global int *a, global int *b, global int *out, int slot) {
    int i = get_global_id(0), first = a[2 * i];
    b[2 * i + slot] = 1000;
    out[i] = first + a[2 * i + 1];
}
