// They share their scratch memory, and there are more sub-groups than one sub-group has work-items.
// options: -cl-std=CL2.0
// launch: global 30x10, local 30x10
// expect: out[1200] = i % 4 == 0 ? i / 4 + 1 : i % 4 == 1 ? 300 : i % 4 == 2 ? 64 : i < 4 ? 0 : i / 4
kernel void test(global uint4 *out) {
    uint place = work_group_scan_inclusive_add(1u);
    uint last = work_group_reduce_max(place);
    uint chosen = work_group_broadcast(place, 3, 2);
    out[get_local_linear_id()] = (uint4)(place, last, chosen, work_group_scan_exclusive_max(place));
}
