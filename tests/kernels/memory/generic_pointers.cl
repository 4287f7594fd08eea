// options: -cl-std=CL2.0
// launch: global 6, local 6
// given: cells[6]
// expect: out = 100 21 12 103 24 15
kernel void test(global int *cells, global int *out) {
    local int tile[6];
    int i = get_global_id(0), own;
    int *p = i % 3 == 0 ? (int *)&cells[i] : i % 3 == 1 ? (int *)&tile[i] : &own;
    *p = i;
    out[i] = *p + (to_global(p) ? 100 : 0) + (to_local(p) ? 20 : 0) + (to_private(p) ? 10 : 0);
}
