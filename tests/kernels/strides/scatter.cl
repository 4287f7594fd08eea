// launch: global 53
// given: to[53] = i * 7 % 53
// expect: out[53] = i * 38 % 53
kernel void test(global const ushort *to, global char *out) { out[to[get_global_id(0)]] = get_global_id(0); }
