// launch: global 21, local 21
// expect: out[21] = 20
kernel void test(global int *out) {
    local int labels[21];
    local bool changed;
    int lid = get_local_id(0);
    labels[lid] = lid;
    do {
        barrier(CLK_LOCAL_MEM_FENCE);
        int right = labels[min(lid + 1, 20)];
        if (lid == 0) changed = false;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (right > labels[lid]) labels[lid] = right, changed = true;
        barrier(CLK_LOCAL_MEM_FENCE);
    } while (changed);
    out[lid] = labels[lid];
}
