// launch: global 40, offset 4294967290
// expect: out[40] = 4294967290 + i; low[40] = i - 6
kernel void test(global ulong *out, global long *low) {
    size_t at = get_global_id(0) - get_global_offset(0);
    out[at] = get_global_id(0);
    low[at] = (int)get_global_id(0);
}
