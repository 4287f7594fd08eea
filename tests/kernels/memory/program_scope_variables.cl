// options: -cl-std=CL2.0
// launch: global 3
// expect: out = 31 22 13
global int numbers[3] = { 10, 20, 30 };
global int *global last = &numbers[2];
constant char *constant names[3] = { "a", "b", "c" };

kernel void test(global int *out) {
    int i = get_global_id(0);
    last[-i] += names[i][0] - 'a' + 1;
    out[i] = numbers[2 - i];
}
