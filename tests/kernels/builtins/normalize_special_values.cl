// launch: global 3
// given: in = 0 0 -inf 5 nan 1
// expect: out = 0 0 -1 0 nan nan
kernel void test(global const float2 *in, global float2 *out) {
    out[get_global_id(0)] = normalize(in[get_global_id(0)]);
}
