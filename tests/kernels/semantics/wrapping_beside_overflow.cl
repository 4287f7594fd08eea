// A signed sum that is never reached says nothing about the equal unsigned one.
// launch: global 20
// given: in[20] = INT_MAX - i
// expect: out[20] = i < 3 ? 0 : i < 10 ? 1 : 3
kernel void test(global const int *in, global int *out) {
    int x = in[get_global_id(0)], found = 0;
    if (x <= INT_MAX - 10) found = x + 3 > x ? 2 : 0;
    out[get_global_id(0)] = found + ((int)((uint)x + 3) > x);
}
