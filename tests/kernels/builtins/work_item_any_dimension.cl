// The dimension is a run-time value, and may be past the launch's own or past all three.
// launch: global 4x1, local 2x1
// expect: out = 0 0 0 4 2 2 0 0 0 1 1 1 0 0 0 1 1 1 0 0 0 1 1 1
kernel void test(global int *out) {
    uint dim = get_global_id(0);
    out += 6 * dim;
    out[0] = get_global_id(dim) + get_global_offset(dim);
    out[1] = get_local_id(dim);
    out[2] = get_group_id(dim);
    out[3] = get_global_size(dim);
    out[4] = get_local_size(dim);
    out[5] = get_num_groups(dim);
}
