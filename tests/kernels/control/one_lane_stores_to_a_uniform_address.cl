// launch: global 50
// given: in[50] = i == 37
// expect: where = 37
kernel void test(global const int *in, global int *where) {
    if (in[get_global_id(0)]) *where = get_global_id(0);
}
