// Work-items whose ids divide by three stay out, and the last sub-group is not full.
// options: -cl-std=CL2.0
// launch: global 43, local 43
// expect: wrong[43] = 0
kernel void test(global int *wrong) {
    int id = get_sub_group_local_id(), size = get_sub_group_size();
    int all = 0, before = 0, cluster = 0, count = 0;
    for (int other = 0; other < size; other++) {
        if (other % 3 == 0) continue;
        all += other;
        before += other < id ? other : 0;
        cluster |= other / 4 == id / 4 ? 1 << other % 4 : 0;
        count += other <= id;
    }
    int faults = 0;
    if (id % 3 != 0) {
        faults = (sub_group_non_uniform_reduce_add(id) != all)
            | (sub_group_non_uniform_scan_exclusive_add((double)id) != before) << 1
            | (sub_group_clustered_reduce_or((uchar)(1 << id % 4), 4) != cluster) << 2
            | (sub_group_ballot_inclusive_scan(sub_group_ballot(1)) != count) << 3
            | (sub_group_elect() != (id == 1)) << 4 | (sub_group_broadcast_first(id) != 1) << 5
            | (sub_group_non_uniform_scan_exclusive_logical_and(0) != (id == 1)) << 6
            | (sub_group_non_uniform_scan_exclusive_min((short)id) != (id == 1 ? SHRT_MAX : 1)) << 7;
    }
    wrong[get_global_id(0)] = faults;
}
