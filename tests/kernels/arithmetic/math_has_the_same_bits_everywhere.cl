// launch: global 37
// given: in[37] = (i - 10) * 0.37f + (i == 20) * 1e9f
// expect: out[37] = 2
// tolerance: 1e-5
kernel void test(global const float *in, global float *out) {
    float x = in[get_global_id(0)], small = fmin(x, 5);
    out[get_global_id(0)] = sin(x) * sin(x) + cos(x) * cos(x) + log(exp(small)) - small + sqrt(x * x + 1) * rsqrt(x * x + 1);
}
