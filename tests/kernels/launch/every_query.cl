// launch: global 4x6x2, local 2x3x1, offset 10x20x30
// expect: out = 3 13 4 2 1 1 2 10 25 6 3 2 1 2 20 31 2 1 0 1 2 30 0 1 1 0 0 1 0
kernel void test(global int *out) {
    if (get_global_id(0) != 13 || get_global_id(1) != 25 || get_global_id(2) != 31) return;
    *out++ = get_work_dim();
    for (uint dim = 0; dim < 4; dim++) {
        *out++ = get_global_id(dim);
        *out++ = get_global_size(dim);
        *out++ = get_local_size(dim);
        *out++ = get_local_id(dim);
        *out++ = get_group_id(dim);
        *out++ = get_num_groups(dim);
        *out++ = get_global_offset(dim);
    }
}
