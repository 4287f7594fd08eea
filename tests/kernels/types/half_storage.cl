// launch: global 4
// given: in = 1 -2.5 65504 0.5
// expect: out = 2 -5 inf 1
kernel void test(global const half *in, global half *out) {
    vstore_half(2 * vload_half(get_global_id(0), in), get_global_id(0), out);
}
