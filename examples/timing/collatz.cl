kernel void collatz(global int *lengths) {
    int length = 0;
    for (ulong n = get_global_id(0) + 1; n > 1; n = n % 2 ? 3 * n + 1 : n / 2) length++;
    lengths[get_global_id(0)] = length;
}
