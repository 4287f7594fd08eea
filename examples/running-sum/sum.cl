kernel void sum(global int *total, global const int *values) {
    *total += values[get_global_id(0)];
}

kernel void sum_fixed(global int *total, global const int *values) {
    atomic_add(total, values[get_global_id(0)]);
}
