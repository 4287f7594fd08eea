// launch: global 40, local 20
// given: out[40]; rows[40] = i % 7; table[280] = i
// open: work-items reach the barrier different numbers of times
kernel void test(global int *out, global const int *rows, global const int *table) {
    int i = get_global_id(0);
    for (int k = 0; k != rows[i]; k++) {
        barrier(CLK_LOCAL_MEM_FENCE);
        out[i] += table[k * 40 + i];
    }
}
