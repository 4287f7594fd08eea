// launch: global 4
// given: in[4] = i + 1; int packed[12]
// expect: packed[12] = i % 3 == 1 ? as_ulong(i / 3 + 7.0) >> 32 : 0
// expect: low[4] = 0; lowest[4] = 0; passed[4] = 0
typedef struct __attribute__((packed)) { double value; int spare; } Padded;
__attribute__((noinline)) int same(int x) { return x; }
kernel void test(global const double *in, global Padded *packed, global int *low, global uchar *lowest, global long *passed) {
    int id = get_global_id(0);
    double sum = in[id] + 6;
    packed[id].value = sum;
    low[id] = as_long(sum);
    lowest[id] = as_int((float)sum);
    passed[id] = same(as_long(sum)) + (long)(short)as_int((float)sum);
}
