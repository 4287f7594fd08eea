// launch: global 67
// given: rgb[201] = i
// expect: gray[67] = 3 * i + 1
kernel void test(global const uchar *rgb, global uchar *gray) {
    int i = get_global_id(0);
    gray[i] = (rgb[3 * i] + 2 * rgb[3 * i + 1] + rgb[3 * i + 2]) / 4;
}
