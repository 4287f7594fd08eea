// Calls share their scratch memory, and there are more sub-groups than one has work-items.
// options: -cl-std=CL2.0
// launch: global 53x10, local 53x10
// expect: out[2120] = i % 4 == 0 ? i / 4 + 1 : i % 4 == 1 ? 530 : i % 4 == 2 ? 110 : i < 4 ? 0 : i / 4
kernel void test(global uint4 *out) {
    uint place = work_group_scan_inclusive_add(1u);
    uint last = work_group_reduce_max(place) + work_group_reduce_add(1u) - 530;
    uint chosen = work_group_broadcast(place, 3, 2);
    out[get_local_linear_id()] = (uint4)(place, last, chosen, work_group_scan_exclusive_max(place));
}
