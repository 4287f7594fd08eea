// launch: global 16x4, local 8x2
// expect: out[64] = 802
__attribute__((reqd_work_group_size(8, 2, 1))) kernel void test(global int *out) {
    out[get_global_id(1) * 16 + get_global_id(0)] = 100 * get_local_size(0) + get_local_size(1);
}
