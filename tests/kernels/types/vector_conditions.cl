// launch: global 2
// given: in = 1 5 -3 4 0 0 9 -9
// expect: out = 0 -1 0 -1 1 2 -3 2 0 0 -1 0 0 0 2 -9
kernel void test(global const int4 *in, global int8 *out) {
    int4 v = in[get_global_id(0)];
    out[get_global_id(0)] = (int8)(v > 2, v > 2 ? (int4)2 : v);
}
