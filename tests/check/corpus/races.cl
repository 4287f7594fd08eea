// launch: 256, 64, zeros(1), ints(256)
kernel void running_sum(global int *total, global const int *in) {
#if FAULTY
    *total += in[get_global_id(0)];  //! race
#else
    atomic_add(total, in[get_global_id(0)]);
#endif
}

// launch: 256, 64, zeros(8), ints(256)
kernel void global_histogram(global int *bins, global const int *in) {
    int bin = in[get_global_id(0)] % 8;
#if FAULTY
    bins[bin]++;  //! race
#else
    atomic_inc(&bins[bin]);
#endif
}

// launch: 64, 64, ints(8), ints(64)
kernel void local_histogram(global int *out, global const int *in) {
    local int bins[8];
    int lid = get_local_id(0);
    if (lid < 8) bins[lid] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
#if FAULTY
    bins[in[lid] % 8] += 1;  //! race
#else
    atomic_inc(&bins[in[lid] % 8]);
#endif
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lid < 8) out[lid] = bins[lid];
}

// launch: 64, 16, ints(32 if FAULTY else 64)
kernel void two_items_one_element(global int *out) {
    int i = get_global_id(0);
    out[FAULTY ? i / 2 : i] = i;  //! race
}

// launch: 64, 16, ints(64)
kernel void output_by_local_id(global int *out) {
    out[FAULTY ? get_local_id(0) : get_global_id(0)] = get_group_id(0);  //! race
}

// launch: (8, 8), (4, 4), floats(64)
kernel void row_left_out_of_the_index(global float *out) {
    int x = get_global_id(0), y = get_global_id(1);
    out[FAULTY ? x : 8 * y + x] = x * 0.5f + y;  //! race
}

// launch: 63, None, *([floats(64)] * 2 if FAULTY else [floats(64), floats(64)])
kernel void stencil_in_place(global float *out, global const float *in) {
    int i = get_global_id(0);
    float right = in[i + 1];  //! race
    out[i] = right * 0.5f + 100;  //! race
}

// launch: 64, None, *((part(whole := ints(256), 0, 64), part(whole, 32 if FAULTY else 64, 64)))
kernel void sub_buffers_overlap(global int *out, global const int *in) {
    int value = in[get_global_id(0)];  //! race
    out[get_global_id(0)] = -value;  //! race
}

// launch: 64, 32, ints(64), ints(64)
kernel void reverse_without_barrier(global int *out, global const int *in) {
    local int tile[32];
    int lid = get_local_id(0);
    tile[lid] = in[get_global_id(0)];  //! race
#if !FAULTY
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    out[get_global_id(0)] = tile[31 - lid];  //! race
}

// launch: 64, 32, floats(64), floats(2)
kernel void first_item_publishes(global float *out, global const float *scales) {
    local float scale;
    if (get_local_id(0) == 0) scale = scales[get_group_id(0)] + 1;  //! race
#if !FAULTY
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    out[get_global_id(0)] = scale;  //! race
}

// launch: 128, 64, floats(2), floats(128), local(64)
kernel void reduction_without_barrier(global float *out, global const float *in, local float *sums) {
    int lid = get_local_id(0);
    sums[lid] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = 32; step > 0; step /= 2) {
        if (lid < step) sums[lid] += sums[lid + step];  //! race
#if !FAULTY
        barrier(CLK_LOCAL_MEM_FENCE);
#endif
    }
    if (lid == 0) out[get_group_id(0)] = sums[0];
}

// launch: 64, 64, ints(1), ints(64)
kernel void reduction_trusts_the_warp(global int *out, global const int *in) {
    volatile local int sums[64];
    int lid = get_local_id(0);
    sums[lid] = in[lid];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = 32; step > 0; step /= 2) {
        if (lid < step) sums[lid] += sums[lid + step];  //! race
        if (!FAULTY || step > 2) barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (lid == 0) *out = sums[0];
}

// launch: 32, 32, ints(32), ints(32)
kernel void scan_with_one_barrier(global int *out, global const int *in) {
    local int sums[32];
    int lid = get_local_id(0);
    sums[lid] = in[lid] + 1;
    for (int step = 1; step < 32; step *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        int before = lid >= step ? sums[lid - step] : 0;  //! race
#if !FAULTY
        barrier(CLK_LOCAL_MEM_FENCE);
#endif
        sums[lid] += before;  //! race
    }
    out[lid] = sums[lid];
}

// launch: (16, 16), (8, 8), floats(256), floats(256), 16
kernel void tile_refilled_too_soon(global float *out, global const float *in, int n) {
    local float tile[8][8];
    int x = get_local_id(0), y = get_local_id(1);
    float sum = 0;
    for (int start = 0; start < n; start += 8) {
        tile[y][x] = in[get_global_id(1) * n + start + x];  //! race
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < 8; k++) sum += tile[y][k];  //! race
#if !FAULTY
        barrier(CLK_LOCAL_MEM_FENCE);
#endif
    }
    out[get_global_id(1) * n + get_global_id(0)] = sum;
}

// launch: 32, 32, ints(32)
kernel void global_fence_for_local_memory(global int *out) {
    local int tile[32];
    int lid = get_local_id(0);
    tile[lid] = lid;  //! race
    barrier(FAULTY ? CLK_GLOBAL_MEM_FENCE : CLK_LOCAL_MEM_FENCE);
    out[lid] = tile[31 - lid];  //! race
}

// launch: 32, 32, ints(32), ints(32)
kernel void local_fence_for_global_memory(global int *out, global int *scratch) {
    int lid = get_local_id(0);
    scratch[lid] = 100 + lid;  //! race
    barrier(FAULTY ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE);
    out[lid] = scratch[31 - lid];  //! race
}

// launch: 32, 32, ints(32)
kernel void fence_is_no_barrier(global int *out) {
    local int tile[32];
    int lid = get_local_id(0);
    tile[lid] = lid;  //! race
#if FAULTY
    mem_fence(CLK_LOCAL_MEM_FENCE);
#else
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    out[lid] = tile[lid ^ 1];  //! race
}

// launch: 64, 16 if FAULTY else 64, ints(64), ints(64)
kernel void barrier_between_groups(global int *out, global int *scratch) {
    int i = get_global_id(0);
    scratch[i] = 100 + i;  //! race
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[i] = scratch[63 - i];  //! race
}

// launch: 128, 32, zeros(1), ints(128)
kernel void groups_add_their_sums(global int *total, global const int *in) {
    int sum = work_group_reduce_add(in[get_global_id(0)]);
    if (get_local_id(0) != 0) return;
#if FAULTY
    *total += sum;  //! race
#else
    atomic_add(total, sum);
#endif
}

// launch: 128, 32, ints(1)
kernel void first_item_clears_the_counter(global int *count) {
#if FAULTY
    if (get_global_id(0) == 0) *count = -1;  //! race
#endif
    atomic_inc(count);  //! race
}

// launch: 32, 32, ints(32)
kernel void plain_read_of_an_atomic_counter(global int *out) {
    local int count;
    if (get_local_id(0) == 0) count = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&count);  //! race
#if !FAULTY
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    out[get_global_id(0)] = count;  //! race
}

// launch: 64, 16, zeros(2)
kernel void bits_of_one_word(global uint *bitmap) {
    uint i = get_global_id(0);
#if FAULTY
    bitmap[i / 32] |= 1u << i % 32;  //! race
#else
    atomic_or(&bitmap[i / 32], 1u << i % 32);
#endif
}

// launch: 16, None, floats(64)
kernel void vectors_of_four_at_a_stride_of_three(global float *out) {
    int i = get_global_id(0);
#if FAULTY
    vstore4((float4)(i), 0, out + 3 * i);  //! race
#else
    vstore3((float3)(i), 0, out + 3 * i);
#endif
}

// launch: 32, None, floats(4 * 32)
typedef struct { float x, y; } point;
kernel void struct_stored_by_two(global point *out) {
    int i = get_global_id(0);
    point p = {i, 2 * i};
    out[FAULTY ? i % 16 : i] = p;  //! race
}

// launch: 32, 32, ints(32)
void put(local int *tile, int at, int value) {
    tile[at] = value;  //! race
}
int get(local const int *tile, int at) {
    return tile[at];  //! race
}
kernel void in_two_helpers(global int *out) {
    local int tile[32];
    int lid = get_local_id(0);
    put(tile, lid, lid);
#if !FAULTY
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    out[lid] = get(tile, (lid + 1) % 32);
}

// launch: 64, 64, ints(64)
kernel void sub_group_barrier_for_a_group(global int *out) {
    local int tile[64];
    int lid = get_local_id(0);
    tile[lid] = lid;  //! race
#if FAULTY
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
#else
    work_group_barrier(CLK_LOCAL_MEM_FENCE);
#endif
    out[lid] = tile[63 - lid];  //! race
}

// launch: 32, 32, floats(32), floats(32)
kernel void async_copy_not_waited_for(global float *out, global const float *in) {
    local float tile[32];
    event_t done = async_work_group_copy(tile, in, 32, 0);  //! race
    if (!FAULTY) wait_group_events(1, &done);
    out[get_global_id(0)] = tile[31 - get_local_id(0)];  //! race
    if (FAULTY) wait_group_events(1, &done);
}

// launch: 32, 32, floats(32)
kernel void async_copy_before_the_barrier(global float *out) {
    local float tile[32];
    tile[31 - get_local_id(0)] = get_local_id(0);  //! race
#if !FAULTY
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    event_t done = async_work_group_copy(out, tile, 32, 0);  //! race
    wait_group_events(1, &done);
}

// launch: 64, 16, shared(64)
kernel void in_shared_memory(global int *out) {
    int i = get_global_id(0);
    out[FAULTY ? i % 32 : i] = i;  //! race
}

// launch: 64, 16, ints(64)
global int last_seen;
kernel void program_scope_variable(global int *out) {
    if (FAULTY || get_global_id(0) == 0)
        last_seen = get_global_id(0);  //! race
}

// launch: 4, 1, ints(1), ints(4), zeros(1)
kernel void last_group_without_a_fence(global int *out, global int *parts, global atomic_int *arrived) {
    parts[get_group_id(0)] = 100 + get_group_id(0);  //! race
    memory_order order = FAULTY ? memory_order_relaxed : memory_order_acq_rel;
    if (atomic_fetch_add_explicit(arrived, 1, order, memory_scope_device) < 3) return;
    int sum = 0;
    for (int k = 0; k < 4; k++) sum += parts[k];  //! race
    *out = sum;
}
