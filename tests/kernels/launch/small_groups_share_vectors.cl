// launch: global 60x6, local 3x2, offset 5x1
// expect: out[360] = i % 60 % 3 + 10 * (i / 60 % 2) + 100 * (i % 60 / 3) + 10000 * (i / 120) + 20 * 1000000
kernel void test(global int *out) {
    out[(get_global_id(1) - 1) * 60 + get_global_id(0) - 5] =
        get_local_id(0) + 10 * get_local_id(1) + 100 * get_group_id(0) + 10000 * get_group_id(1) + get_num_groups(0) * 1000000;
}
