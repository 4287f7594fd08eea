// launch: global 40, local 20
// given: out[40]
// open: only some work-items reach each barrier
kernel void test(global int *out) {
    int i = get_global_id(0);
    if (i % 3 == 0) {
        barrier(CLK_LOCAL_MEM_FENCE);
        out[i] = 1;
    } else if (i % 3 == 1) {
        out[i] = 2;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[i]++;
    }
}
