// The store through one name must be seen through the other.
// launch: global 33
// given: a[66] = 1; b = &a[1]; n = 4
// expect: a[66] = i % 2 ? 16 : 8
kernel void test(global int *a, global int *b, int n) {
    int i = 2 * get_global_id(0);
    for (int k = 0; k < n; k++) {
        a[i] = a[i + 1];
        b[i] += a[i];
    }
}
