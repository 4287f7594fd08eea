// options: -cl-std=CL2.0
// launch: global 7x3, local 4x2
// expect: out = 847 846 845 844 645 644 643 843 842 841 840 642 641 640 443 442 441 440 342 341 340
kernel void test(global int *out) {
    local int tile[8];
    int size = get_local_size(0) * get_local_size(1);
    tile[get_local_linear_id()] = get_local_linear_id();
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_linear_id()] = 100 * size + 10 * get_enqueued_local_size(0) + tile[size - 1 - get_local_linear_id()];
}
