static float power(float x) {
#pragma unroll
    for (int i = 0; i < 100; i++) x = x * x + i;
    return x;
}

// best: 0 loop
// quick: 1 loop
kernel void asked_for_in_a_callee(global float *p) { *p = power(*p); }

// best: 1 loop
kernel void not_asked_for(global float *p) {
    for (int i = 0; i < 100; i++) *p = *p * *p + i;
}

// best: 1 loop
kernel void asked_for_as_the_body_of_another(global float *p, int n) {
    for (int round = 0; round < n; round++)
#pragma unroll 100
        for (int i = 0; i < 100; i++) *p = *p * *p + i;
}

// best: 3 loop
kernel void forbidden(global float *p) {
#pragma unroll 1
    for (int i = 0; i < 4; i++) *p = *p * *p + i;
#pragma nounroll
    for (int i = 0; i < 4; i++) *p = *p * *p + i;
    __attribute__((opencl_unroll_hint(1))) for (int i = 0; i < 4; i++) *p = *p * *p + i;
    for (int i = 0; i < 4; i++) *p = *p * *p + i;
}

// best: 0 slot, 1 load, 1 store
kernel void short_copies_stay_in_registers(global uint *bits, global const float *p) {
    float value = *p;
    uint copy;
    __builtin_memcpy(&copy, &value, sizeof copy);
    *bits = copy;
}
