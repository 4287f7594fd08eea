// Narrow elements are gathered through the aligned words around them, up to the buffer's last byte.
// launch: global 100, local 50
// given: bytes[101] = noise(i) % 200; shorts[51] = noise(i) % 30000; places[100] = i % 2 ? 100 - i / 8 : noise(i) % 100 + 1
// expect: out[100] = bytes[places[i]] + bytes[places[i] - 1] + shorts[places[i] / 2]
kernel void test(global const uchar *bytes, global const short *shorts, global const int *places, global int *out) {
    int place = places[get_global_id(0)];
    out[get_global_id(0)] = bytes[place] + (place % 3 ? (bytes + 1)[place - 2] : bytes[place - 1]) + shorts[place / 2];
}
