// The last is 2^64, whose square overflows, beside a value that must keep all its digits.
// launch: global 4
// given: in = 0 0 -inf 5 nan 1 18446744073709551616 1.2345678e-12
// expect: out = 0 0 -1 0 nan nan 1 6.692605381251294e-32
kernel void test(global const float2 *in, global float2 *out) {
    out[get_global_id(0)] = normalize(in[get_global_id(0)]);
}
