// The last sub-group is not full. The results hold for any sub-group size.
// options: -cl-std=CL2.0
// launch: global 70, local 35
// launch: global 10x7, local 5x7
// expect: wrong[70] = 0
kernel void test(global int *wrong) {
    int lid = get_local_linear_id(), lane = get_sub_group_local_id(), size = get_sub_group_size(), first = lid - lane;
    wrong[get_global_linear_id()] = (sub_group_reduce_add(lane) != size * (size - 1) / 2)
        | (sub_group_scan_inclusive_add(1) != lane + 1) << 1
        | (sub_group_broadcast(lid, size - 1) != first + size - 1) << 2
        | (sub_group_shuffle(lid, size - 1 - lane) != first + size - 1 - lane) << 3
        | (first != get_sub_group_id() * get_max_sub_group_size()) << 4;
}
