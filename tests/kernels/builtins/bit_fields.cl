// options: -cl-std=CL3.0
// launch: global 4
// given: offset = 0 4 28 32
// given: count = 32 8 4 0
// expect: out = 0x87654321 0x87654321 0xffffffff 0x32 0x32 0x87654ff1 0x8 0xfffffff8 0xf7654321 0 0 0x87654321
kernel void test(global const uint *offset, global const uint *count, global uint *out) {
    size_t i = get_global_id(0);
    out[3 * i] = bitfield_extract_unsigned(0x87654321, offset[i], count[i]);
    out[3 * i + 1] = bitfield_extract_signed(0x87654321, offset[i], count[i]);
    out[3 * i + 2] = bitfield_insert((uint2)0x87654321, (uint2)~0u, offset[i], count[i]).y;
}
