// Another work-item writes between this one's stores.
// launch: global 40x2
// expect: out[80] = i
kernel void test(global uchar *out) {
    int at = 2 * get_global_id(0) + get_global_id(1);
    out[at] = at;
}
