// A uniform load, store and loop in a branch that nobody takes must not run.
// launch: global 40
// given: in[40] = i; nothing = null; flag = 7
// expect: flag = 7; out[40] = i
kernel void test(global const int *in, global int *nothing, global int *flag, global int *out) {
    int x = in[get_global_id(0)];
    if (x < 0) {
        *flag = *nothing;
        while (*flag != 12345) x += nothing[x];
    }
    out[get_global_id(0)] = x;
}
