// launch: global 4
// expect: out = 0x112233ff 0x1122ff44 0x11ff3344 0xff223344
kernel void test(global uint *out) {
    union { uint word; uchar bytes[4]; } both = { 0x11223344 };
    both.bytes[get_global_id(0)] = 0xff;
    out[get_global_id(0)] = both.word;
}
