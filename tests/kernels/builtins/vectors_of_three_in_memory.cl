// vload3 steps by three elements, and vstorea_half3 by four without touching the fourth.
// launch: global 2
// given: in = 9 1 2 3 4 5 6
// given: out[8] = 7
// expect: out = 1 2 3 7 4 5 6 7
kernel void test(constant float *in, global half *out) {
    vstorea_half3(vload3(get_global_id(0), in + 1), get_global_id(0), out);
}
