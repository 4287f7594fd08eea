// best: 1 store, 0 in-loop store
kernel void accumulator(global float *sum, global const float *in, int n) {
    for (int k = 0; k < n; k++) sum[get_global_id(0)] += in[k];
}

// best: 1 in-loop store, 2 in-loop load
kernel void overlapping_accumulator(global float *same_sum, global const float *same_in, int n) {
    for (int k = 0; k < n; k++) same_sum[get_global_id(0)] += same_in[k];
}

// quick: 1 load, 1 store
kernel void forwarded(global int *out, global const int *in) {
    int i = get_global_id(0);
    out[i] = in[i];
    out[i] += in[i] * out[i];
}

// quick: 2 load, 1 barrier
kernel void barrier_keeps_loads(global int *out, local int *tile) {
    int before = tile[0];
    barrier(CLK_LOCAL_MEM_FENCE);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = before - tile[0];
}

// quick: 0 branch, 1 store, 1 load
kernel void store_in_each_arm(global uchar *out, global const uchar *in, int limit) {
    int i = get_global_id(0);
    if (i < limit) { out[i] = in[i] >> 1; return; }
    if (in[i] > 9) out[i] = 255; else out[i] = 7;
}

// quick: 0 branch, 1 store
kernel void store_then_correct(global int *out, global const int *in) {
    int i = get_global_id(0), value = in[i];
    out[i] = value;
    if (value < 0) out[i] = 1;
}

// quick: 0 space, 0 inspace
kernel void generic_walk(global int *out, local int *tile, int n) {
    for (int *p = tile; n > 0; n--) *p++ = to_global(p) == 0;
}

// best: 0 mul:i32, 2 mul:i16, 1 lshr:i16
kernel void bytes_in_shorts(global uchar *out, global const uchar *a, global const uchar *b) {
    int i = get_global_id(0);
    out[i] = (77 * a[i] + 179 * b[i]) >> 8;
}

// best: 1 sub:i8, 0 zext
kernel void bytes_in_bytes(global uchar *out, global const uchar *a, global const uchar *b) {
    int i = get_global_id(0);
    out[i] = (a[i] - b[i]) & 255;
}
