// launch: global 12
// expect: out = 0 1 1 2 3 5 8 13 21 34 55 89
kernel void fibonacci(global long *out) {
    long a = 0, b = 1;
    for (int n = get_global_id(0); n > 0; n--) {
        long old = a;
        a = b;
        b += old;
    }
    out[get_global_id(0)] = a;
}
