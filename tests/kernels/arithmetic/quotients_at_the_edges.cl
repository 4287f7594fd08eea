// launch: global 10
// given: a = 6 -0.0 1 1e38 1.4e-44 1.7e38 1 0 41 1e38; b = 3 5 0 1e-3 2.8e-45 1.7e38 -0.0 7 41 0.5
// expect: out = 2 -0.0 inf inf 5 1 -inf 0 1 2e38
// expect: whole[10] = i
kernel void test(global const float *a, global const float *b, global float *out, global int *whole) {
    int id = get_global_id(0);
    out[id] = a[id] / b[id];
    whole[id] = 41.0f * id / 41.0f;
}
