// launch: global 5
// given: in = -3 0 0.5 7 nan
// expect: clamped = -1 0 0.5 1 -1; signs = -1 0 1 1 0; steps = 0 0 1 1 1; smooth = 0 0 0.15625 1 0
kernel void test(global const float *in, global float *clamped, global float *signs, global float *steps,
                 global float *smooth) {
    size_t i = get_global_id(0);
    clamped[i] = clamp((float4)in[i], -1.0f, 1.0f).z;
    signs[i] = sign(in[i]);
    steps[i] = step(0.5f, (float2)in[i]).y;
    smooth[i] = smoothstep(0.0f, 2.0f, in[i]);
}
