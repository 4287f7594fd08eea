kernel void square(global float *values) {
    int i = get_global_id(0);
    values[i] = pown(values[i], POWER);
}
