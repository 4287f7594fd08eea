// launch: global 1
// given: n = 5
// expect: out = 53 0 5 0 9 1065353216 8 5 16 20 4
typedef union {
    int whole;
    float real;
} Number;
typedef int Four __attribute__((vector_size(16)));

int digits(tens, ones) global int *ones; char tens; { return 10 * tens + *ones; }

kernel void test(global int *out, int n) {
    *out = 3;
    out[0] = digits(n + 256, out);
    struct { int a, b; } pair = {b: n};
    int list[2] = {[1] 9};
    vstore4((int4)(pair.a, pair.b, list[0], list[1]), 0, out + 1);
    out[5] = ((Number)(n / 5.0f)).whole;
    const __auto_type wide = n + 1L;
    __auto_type onward = out + 6;
    onward[0] = sizeof wide;
    onward[1] = ((Number)n).whole;
    Four four = {1, 2, 3, 4};
    out[8] = sizeof four;
    out[9] = (four * n)[3];
    {
        __auto_type pair = list[0] + 1.0f;
        out[10] = sizeof pair;
    }
}
