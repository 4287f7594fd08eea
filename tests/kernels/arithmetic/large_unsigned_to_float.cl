// launch: global 3
// given: in = 0xffffffffffffffff 0x8000008000000001 4294967295
// expect: out = 18446744073709551616 4294967296 9223373136366403584 1 4294967296 4294967296
kernel void test(global const ulong *in, global float2 *out) {
    out[get_global_id(0)] = (float2)((float)in[get_global_id(0)], (float)(uint)in[get_global_id(0)]);
}
