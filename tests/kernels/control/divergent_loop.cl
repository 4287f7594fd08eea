// launch: global 10
// expect: out = 0 1 7 2 5 8 16 3 19 6
kernel void collatz(global int *out) {
    int steps = 0;
    for (uint x = get_global_id(0) + 1; x != 1; steps++) x = x & 1 ? 3 * x + 1 : x / 2;
    out[get_global_id(0)] = steps;
}
