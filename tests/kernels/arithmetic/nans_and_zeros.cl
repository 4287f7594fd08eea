// launch: global 3
// given: in = nan -0.0 inf
// expect: out = nan nan nan 1 0 -0.0 0 0 inf nan nan 1
kernel void test(global const float *in, global float4 *out) {
    float x = in[get_global_id(0)];
    out[get_global_id(0)] = (float4)(x + 0.0f, x * 0.0f, x - x, !(x < 1.0f));
}
