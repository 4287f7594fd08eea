// launch: global 1
// expect: out = 4 8 4 1 0 1 8 4 4 1 8 1
enum Wide { BIG = 0x100000000 };
enum Narrow { MINUS = -1 };

kernel void test(global int *out) {
    char c = 0;
    out[0] = sizeof(2147483647), out[1] = sizeof(2147483648), out[2] = sizeof(0x80000000);
    out[3] = -2147483648 < 0, out[4] = -0x80000000 < 0, out[5] = -1L < 1U;
    out[6] = sizeof(BIG), out[7] = sizeof(+c), out[8] = sizeof(c ? c : c), out[9] = sizeof(c++);
    out[10] = sizeof(1 ? 1 : 1.0) + c, out[11] = (enum Narrow)-1 < 0;
}
