// options: -cl-std=CL2.0
// launch: global 20
// given: long total = 0
// expect: total = 816043786240
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
kernel void test(global atomic_long *total) {
    atomic_fetch_add_explicit(total, (long)get_global_id(0) << 32, memory_order_relaxed, memory_scope_device);
}
