// Work-items leave each loop in different rounds, and carry a sum across them.
// launch: global 96, local 32
// launch: global 100, local 20, offset 0
// given: in[1000] = noise(i) % 100; n = 1000
// expect: doubled[1000] = 2 * in[i]
// expect: total[1] = sum(in)
int sum(global const int *in) {
    int total = 0;
    for (int i = 0; i < 1000; i++) total += in[i];
    return total;
}

kernel void test(global const int *in, global int *doubled, global int *total, int n) {
    local int part[32];
    int own = 0;
    for (global const int *p = in + get_global_id(0); p < in + n; p += get_global_size(0)) own += *p;
    part[get_local_id(0)] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(total, part[get_local_size(0) - 1 - get_local_id(0)]);
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) doubled[i] = 2 * in[i];
}
