// launch: global 4
// expect: out[4] = i % 2 ? 0x3fa00000 : 0
kernel void test(global uint *out) {
    int id = get_global_id(0);
    float chosen = id % 2 ? 1.25f : -0.0f;
    out[id] = as_uint(fabs(chosen));
}
