// always: avx2/best/shape/32,1,1,gather
// launch: global 24, local 24
// given: in[80] = 3 * i
// expect: out[24] = 3 * ((i + 63 ^ 16) - 47)
// The index alone, times the size of an element, does not fit in 32 bits.
kernel void test(global int *out, global const short *in) {
    int i = get_global_id(0);
    out[i] = in[(i + 0x7fffffbf ^ 16) - 0x7fffffaf];
}
