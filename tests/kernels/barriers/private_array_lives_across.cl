// launch: global 38, local 19
// expect: out[38] = i * (i % 6) + (i % 3 == 0 ? 1000 * i + 1 : i)
kernel void test(global int *out) {
    int i = get_global_id(0), table[6], other = 1000 * i;
    for (int k = 0; k < 6; k++) table[k] = i * k;
    int *chosen = i % 3 == 0 ? &other : &table[1];
    barrier(CLK_LOCAL_MEM_FENCE);
    other++;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = table[i % 6] + *chosen;
}
