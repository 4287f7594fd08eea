// options: -cl-std=CL2.0
// launch: global 30
// given: int total = 0; float lowest = 100; float sum = 0
// expect: total = 435; lowest = -4; sum = -15
kernel void test(global atomic_int *total, global atomic_float *lowest, global atomic_float *sum) {
    int i = get_global_id(0);
    memory_order order = i % 3 == 0 ? memory_order_relaxed : i % 3 == 1 ? memory_order_acquire : memory_order_seq_cst;
    memory_scope scope = i % 2 ? memory_scope_device : memory_scope_all_svm_devices;
    int seen = atomic_load(total);
    while (!atomic_compare_exchange_weak_explicit(total, &seen, seen + i, order, memory_order_relaxed, scope)) {}
    atomic_fetch_min_explicit(lowest, i - 4.0f, order, scope);
    atomic_fetch_sub(sum, 0.5f);
}
