// launch: global 1
// given: in = 40
// expect: out = 2 26 58 3 3 40 7 -2 1 0 6 200 1
enum level : uchar { HIGH = 200 };

kernel void test(global const int *in, global int *out) {
    [[maybe_unused]] int n = *in;
    out[0] = __builtin_popcount(n);
    out[1] = __builtin_clz(n);
    out[2] = __builtin_clzl(n);
    out[3] = __builtin_ctz(n);
    int4 mixed = __builtin_shufflevector((int2)(n, 1), (int2)(7, 3), 3, 0, 2, -1);
    vstore3(mixed.xyz, 0, out + 4);
    out[7] = __builtin_convertvector((float2)(0, -n / 15.0f), int2).y;
    out[8] = __builtin_constant_p(1 + 2);
    out[9] = __builtin_constant_p(n);
    out[10] = __builtin_sqrtf(n);
    out[11] = HIGH;
    out[12] = sizeof(enum level);
}
