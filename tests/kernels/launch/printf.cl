// launch: global 4
// prints: 1: ab  |+0.25|1,ff|-8589934592
// prints: 3: ab  |+0.75|3,ff|-25769803776
kernel void test(void) {
    int i = get_global_id(0);
    if (i % 2) printf("%d: %-4s|%+.2f|%v2hhx|%ld\n", i, "ab", i / 4.0f, (uchar2)(i, 255), -((long)i << 33));
}
