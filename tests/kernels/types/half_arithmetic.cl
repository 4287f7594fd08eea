// Each step rounds to half precision, where 2048 + 1 is 2048.
// launch: global 3
// given: data = 2048 1 0.25
// expect: data = 0 1 1
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
kernel void test(global half *data) {
    half x = data[get_global_id(0)], sum = x + 1.0h;
    data[get_global_id(0)] = sum - x;
}
