// options: -cl-std=CL2.0
// launch: global 64, local 64
// expect: out[64] = i % 4 == 0 ? 0 : i % 4 == 1 ? 0xe : i % 4 == 2 ? 0xec : 0xec8
kernel void test(global uint *out) {
    uint seen = 0;
    for (int k = 0; k < get_sub_group_local_id() % 4; k++) seen = seen << 4 | (sub_group_ballot(1).x & 15);
    out[get_global_id(0)] = seen;
}
