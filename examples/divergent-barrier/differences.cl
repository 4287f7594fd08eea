// Each value less the first of its group.
kernel void differences(global int *values, int count) {
    local int first;
    int i = get_global_id(0);
    if (i >= count) return;
    if (get_local_id(0) == 0) first = values[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    values[i] -= first;
}

kernel void differences_fixed(global int *values, int count) {
    local int first;
    int i = get_global_id(0);
    if (get_local_id(0) == 0) first = values[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i < count) values[i] -= first;
}
