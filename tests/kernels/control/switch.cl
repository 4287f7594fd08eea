// launch: global 8
// expect: out = 11 10 100 5 1000 100 1000 5
kernel void test(global int *out) {
    int i = get_global_id(0), x = 0;
    switch (i) {
    case 0: x += 1;
    case 1: x += 10; break;
    default: x = 1000; break;
    case 2: case 5: x = 100; break;
    case 3: case 7: x = 5;
    }
    out[i] = x;
}
