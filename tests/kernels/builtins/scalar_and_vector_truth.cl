// A scalar is true if it is not zero and gives 1. An element is true if its top bit is set and gives -1.
// launch: global 1
// given: in = 1
// expect: out = 20 10 20 1 -1 0 1 0 1 0x35
kernel void test(global const int *in, global int *out) {
    int one = *in;
    out[0] = select(10, 20, one);
    vstore2(select((int2)10, (int2)20, (uint2)(one, -one)), 0, out + 1);
    out[3] = isinf(one / 0.0f);
    vstore2(isnormal((float2)(FLT_MIN * one, FLT_MIN / 2)), 0, out + 4);
    out[6] = any((short3)(one, 0, -one));
    out[7] = all((char8)((char4)-one, (char4)one));
    out[8] = signbit(-0.0f * one);
    out[9] = bitselect(0x33, 0x55, 0x0f * one);
}
