// launch: global 50
// given: keys[50] = noise(i) % 11
// expect: out[50] = keys[i] * keys[i]
constant short squares[11] = { 0, 1, 4, 9, 16, 25, 36, 49, 64, 81, 100 };

kernel void test(global const uchar *keys, global short *out) { out[get_global_id(0)] = squares[keys[get_global_id(0)]]; }
