// launch: global 171, offset 3
// given: in[1003] = noise(i) % 100; n = 1003
// expect: out[1003] = i < 3 ? 0 : in[i] + (i - 3) / 171
kernel void test(global const int *in, global int *out, uint n) {
    int round = 0;
    for (uint i = get_global_id(0); i < n; i += get_global_size(0)) out[i] = in[i] + round++;
}
