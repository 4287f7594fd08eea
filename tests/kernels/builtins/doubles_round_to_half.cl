// The first would be a tie if it went through the nearest float. The others overflow and underflow.
// launch: global 3
// given: in = 1.00048828125000022 -1e300 1e-300
// expect: out = 0x3c01 0x3c00 0x3c01 0x3c00 0xfc00 0xfbff 0xfbff 0xfc00 0 0 1 0
kernel void test(global const double *in, global ushort *out) {
    size_t i = get_global_id(0);
    global half *halves = (global half *)out + 4 * i;
    vstore_half_rte(in[i], 0, halves);
    vstore_half_rtz(in[i], 1, halves);
    vstore_half_rtp(in[i], 2, halves);
    vstore_half_rtn(in[i], 3, halves);
}
