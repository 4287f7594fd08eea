// launch: global 35
// expect: out[35] = i % 3 ? 2 * i * (i - 1) / 2 + 1 : -1; calls[35] = i % 3 ? 2 : 0
__attribute__((noinline)) int sum_below(int n, global int *calls) {
    int sum = 0;
    while (n > 0) sum += --n;
    calls[get_global_id(0)]++;
    return sum;
}

__attribute__((noinline)) void add_to(int *total, int n, global int *calls) { *total += sum_below(n, calls); }

kernel void test(global int *out, global int *calls) {
    int i = get_global_id(0), total = -1;
    if (i % 3) {
        total = 1;
        add_to(&total, i, calls);
        add_to(&total, i, calls);
    }
    out[i] = total;
}
