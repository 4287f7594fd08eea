// The squares of the first two underflow, and those of the last two overflow.
// launch: global 5
// given: exponent = -149 -80 0 80 125
// expect: lengths[5] = 5; directions[10] = i % 2 ? -0.8f : 0.6f
// tolerance: 1e-6
kernel void test(global const int *exponent, global float *lengths, global float2 *directions) {
    size_t i = get_global_id(0);
    float3 p = ldexp((float3)(3, 0, -4), exponent[i]);
    lengths[i] = ldexp(length(p), -exponent[i]);
    directions[i] = normalize(p).xz;
}
