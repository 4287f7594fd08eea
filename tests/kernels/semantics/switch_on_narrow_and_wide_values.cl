// launch: global 4
// given: in = -1 255 4294967295 4294967551
// expect: out = 11 21 31 1
kernel void test(global const long *in, global int *out) {
    long x = in[get_global_id(0)];
    int found = 0;
    switch ((uchar)x) {
    case -1: found = 2; break;
    case 255: found = 1;
    }
    switch (x) {
    case -1: found += 10; break;
    case 200 ... 300: found += 20; break;
    case 0xffffffff: found += 30;
    }
    out[get_global_id(0)] = found;
}
