// launch: global 2
// given: in = -32768 5
// expect: out = -32768 -5; size = -32768 5
kernel void test(global const short *in, global int *out, global int *size) {
    int id = get_global_id(0);
    out[id] = as_short2(-as_ushort2((short2)in[id])).x;
    size[id] = as_short(abs(in[id]));
}
