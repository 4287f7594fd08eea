constant int weights[5] = {1, 4, 6, 4, 1};

// best: 0 loop, 5 load
kernel void table(global int *out, global const int *in) {
    int sum = 0;
    for (int k = 0; k < 5; k++) sum += weights[k] * in[get_global_id(0) + k];
    out[get_global_id(0)] = sum;
}

// The range of the local id settles the count.
// best: 0 loop, 0 branch, 4 store
kernel void cooperative_fill(local int *tile) {
    for (int i = get_local_id(0); i < 256; i += 64) tile[i] = i;
}

// best: 1 loop, 1 barrier
kernel void many_barriers(local int *tile) {
    for (int round = 0; round < 16; round++) {
        tile[get_local_id(0)] += tile[round + 64];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

// best: 0 loop
kernel void idle(global int *out, int n) {
    int unused = 0;
    for (int i = 0; i < n; i++) unused += i * i;
    out[0] = n;
}

// best: 0 in-loop fdiv, 1 in-loop load
kernel void invariant(global float *out, global const float *in, global const float *scale, int n) {
    for (int k = 0; k < n; k++) out[k * 64 + get_local_id(0)] = in[k] * (1 / *scale);
}

// Four rounds at a time, then the remainder.
// best: 2 loop, 5 load
kernel void row_walk(global float *out, global const float *in, int n) {
    float sum = 0;
    for (int k = 0; k < n; k++) sum += in[get_global_id(0) * n + k];
    out[get_global_id(0)] = sum;
}

// best: 1 loop, 4 load
kernel void even_row_walk(global float *out, global const float *in) {
    float sum = 0;
    for (int k = 0; k < 1000; k++) sum += in[get_global_id(0) * 1000 + k];
    out[get_global_id(0)] = sum;
}

// best: 2 loop, 5 load
kernel void pointer_walk(global float *out, global const float *in, int n) {
    float sum = 0;
    for (global const float *p = in + get_global_id(0) * n, *end = p + n; p != end; p++) sum += *p;
    out[get_global_id(0)] = sum;
}

// best: 2 loop, 5 load
kernel void chunk_walk(global float *out, global const float *in, int n) {
    int i = get_global_id(0);
    float sum = 0;
    for (int k = i * n; k < (i + 1) * n; k++) sum += in[k];
    out[i] = sum;
}

// best: 1 loop, 1 load
kernel void sliding_window(global float *out, global const float *in, int n) {
    float sum = 0;
    for (int k = 0; k < n; k++) sum += in[get_global_id(0) + k];
    out[get_global_id(0)] = sum;
}

// best: 1 call
kernel void a_sine_and_a_cosine_share_one_reduction(global float *p, float x) { *p = sin(2 * x) * cos(2 * x); }

// best: 1 call
kernel void a_rotation_reduces_its_angle_once(global float2 *p, float angle) {
    *p = (float2)(cos(angle) * p->x - sin(angle) * p->y, sin(angle) * p->x + cos(angle) * p->y);
}

// best: 1 call, 0 in-loop call
kernel void a_steady_call_leaves_a_nest(global float *p, float angle, int n) {
    int i = 0;
    do
        for (int k = 0; k < 1000; k++) p[i * 1000 + k] *= sin(2 * angle);
    while (++i < n);
}

__attribute__((noinline)) int take(global int *p) { return ++*p; }
__attribute__((noinline)) int bump(private int *p) { return ++*p; }

// best: 4 call
kernel void calls_with_effects_all_stay(global int *p, global int *out) {
    int own[40] = {0};
    *out = take(p) * take(p) + bump(own + *p) * bump(own + *p);
}
