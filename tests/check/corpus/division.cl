// launch: 16, None, ints(16), ints(16), ints(16)
kernel void mean_of_an_empty_cluster(global int *means, global const int *sums, global const int *counts) {
    int i = get_global_id(0);
    if (FAULTY || counts[i] > 0)
        means[i] = sums[i] / counts[i];  //! division-by-zero
}

// launch: 16, None, ints(16), 0 if FAULTY else 4
kernel void remainder_by_an_argument(global uint *out, uint buckets) {
    out[get_global_id(0)] = get_global_id(0) % buckets;  //! division-by-zero
}

// launch: 4, None, ints(16), ints(16)
kernel void one_element_of_a_vector(global int4 *out, global const int4 *in) {
    int4 divisor = in[get_global_id(0)];
    out[get_global_id(0)] = 100 / (FAULTY ? divisor : max(divisor, 1));  //! division-by-zero
}

// launch: 16, None, ints(32), 8
long groups_of(long items, long size) {
    return (items + size - 1) / size;  //! division-by-zero
}
kernel void quotient_rounds_to_zero(global long *out, int n) {
    long size = n / get_global_size(0);
    out[get_global_id(0)] = groups_of(n, FAULTY ? size : max(size, 1L));
}
