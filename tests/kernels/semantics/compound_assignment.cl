// The target is evaluated once, and the operation is done in the common type.
// launch: global 1
// expect: out = 1 7 4 2 -128 1 0 1 2147483644 127 3
kernel void test(global int *out) {
    int list[2] = { 5, 6 }, at = 0, n = 3, negative = -7;
    uchar small = 250;
    char top = 127, half_way = -1;
    bool flag = true;
    list[at++] += 2;
    n *= 0.9f;
    out[0] = at, out[1] = list[0], out[2] = small += 10, out[3] = n, out[4] = ++top;
    out[5] = ++flag, out[6] = --flag, out[7] = flag += 256;
    out[8] = negative /= 2u;
    out[9] = half_way = (uchar)half_way >> 1;
    out[10] = (n = 3, n++);
}
