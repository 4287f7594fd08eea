// In the first two, the product overflows and the sum comes back into range.
// launch: global 6
// given: a = 4611686018427387904 -4611686018427387904 4611686018427387904 4611686018427387904 -3 -1
// given: b = 2 3 2 -3 5 -1
// given: c = -1 4611686018427387905 0 0 7 -1
// expect: out = 9223372036854775807 -9223372036854775807 9223372036854775807 -9223372036854775808 -8 0
kernel void test(global const long *a, global const long *b, global const long *c, global long *out) {
    size_t i = get_global_id(0);
    out[i] = mad_sat(a[i], b[i], c[i]);
}
