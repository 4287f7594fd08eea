// launch: global 12, local 4
// expect: out = 2 3 0 1 1 2 3 0 3 0 1 2
#define PASS_LEFT tile[lid] = x; barrier(CLK_LOCAL_MEM_FENCE); x = tile[(lid + 1) % 4]; barrier(CLK_LOCAL_MEM_FENCE)

kernel void test(global int *out) {
    local int tile[4];
    int lid = get_local_id(0), x = lid, again = get_group_id(0) == 2;
    switch (get_group_id(0)) {
    case 0:
    top:
        PASS_LEFT;
    default:
        PASS_LEFT;
    }
    if (again--) goto top;
    out[get_global_id(0)] = x;
}
