// launch: global 8
// given: in = 0 1 2 5 6 7 -128 -1
// expect: out = 9 1 0 0 0 0 0 0
kernel void test(global const char *in, global int *out) {
    int id = get_global_id(0), table[7] = {in[0] + 9, 1};
    out[id] = table[min(6u, (uint)in[id])];
}
