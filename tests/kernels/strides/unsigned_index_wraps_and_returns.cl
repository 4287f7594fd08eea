// launch: global 40
// given: in[40] = i; down = 0xfffffffb; up = 5
// expect: out[40] = i
kernel void test(global const int *in, global int *out, uint down, uint up) {
    uint i = get_global_id(0), shifted = i + down;
    out[i] = in[shifted + up] + ((ulong)shifted >> 32);
}
