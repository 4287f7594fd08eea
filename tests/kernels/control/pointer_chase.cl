// launch: global 8
// given: next = -1 0 1 0 3 4 2 5
// expect: depth = 0 1 2 1 2 3 3 4
kernel void test(global const int *next, global int *depth) {
    int steps = 0;
    for (global const int *at = next + get_global_id(0); *at >= 0; at = next + *at) steps++;
    depth[get_global_id(0)] = steps;
}
