// launch: global 40, offset 2147483640
// expect: out[40] = i < 8 ? 2147483640L + i : i - 2147483656L
kernel void test(global long *out) { out[get_global_id(0) - get_global_offset(0)] = (int)get_global_id(0); }
