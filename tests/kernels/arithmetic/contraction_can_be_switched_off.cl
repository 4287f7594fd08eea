// launch: global 20
// given: x = 1.000244140625
// expect: out[20] = 0x1p-11f
#pragma OPENCL FP_CONTRACT OFF
kernel void test(global float *out, float x) { out[get_global_id(0)] = x * x - 1.0f; }
