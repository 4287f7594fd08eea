// options: -cl-std=CL2.0
// launch: global 64, local 64
// expect: wrong[64] = 0
kernel void test(global int *wrong) {
    int id = get_sub_group_local_id(), size = get_max_sub_group_size();
    int up = sub_group_shuffle_up(id, 2), down = sub_group_shuffle_down(id, 3);
    wrong[get_global_id(0)] = (sub_group_rotate(id, -1) != (id + size - 1) % size)
        | (sub_group_clustered_rotate((long)id, 1, 4) != id / 4 * 4 + (id + 1) % 4) << 1
        | (id >= 2 && up != id - 2) << 2 | (id + 3 < size && down != id + 3) << 3
        | (sub_group_shuffle_xor((float)id, 3) != (id ^ 3)) << 4
        | (sub_group_broadcast((char3)id, 2).z != 2) << 5
        | (sub_group_clustered_reduce_add(id, 2) != (id | 1) * 2 - 1) << 6
        | (sub_group_ballot_bit_count(get_sub_group_gt_mask()) != size - 1 - id) << 7;
}
