// launch: global 2
// given: data = 1 2 3 4 5 6 7 8
// expect: data = 6 4 4 1 14 8 12 5
kernel void test(global float4 *data) {
    float4 v = data[get_global_id(0)], r = v.wzyx;
    r.even += v.lo.yx + (float2)(0, 1);
    r.s1 = v.hi.y;
    r.z = v.x + v.z;
    data[get_global_id(0)] = r;
}
