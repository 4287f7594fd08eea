// options: -cl-std=CL2.0
// launch: global 74, local 37
// expect: sums[74] = 666; scans[74] = i % 37 * (i % 37 - 1) / 2; others[74] = i / 37 * 37 + 5 + 1000 * (i < 37)
kernel void test(global int *sums, global int *scans, global int *others) {
    int i = get_global_id(0), lid = get_local_id(0);
    sums[i] = work_group_reduce_add(lid);
    scans[i] = work_group_scan_exclusive_add(lid);
    others[i] = work_group_broadcast(i, 5) + 1000 * !!work_group_any(i == 9);
}
