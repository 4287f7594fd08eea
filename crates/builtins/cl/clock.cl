// cl_khr_kernel_clock. Every scope reads the device's one timer.

#define CLOCK(scope) \
    ulong clock_read_##scope(void) { return __weft_clock(); } \
    uint2 clock_read_hilo_##scope(void) { return as_uint2(__weft_clock()); }

CLOCK(device)
CLOCK(work_group)
CLOCK(sub_group)
