// launch: 256, 64, zeros(1), ints(256)
kernel void all_raise_one_flag(global int *changed, global const int *in) {
    if (in[get_global_id(0)] % 3) *changed = 1;
}

// launch: 64, 32, ints(64)
kernel void all_store_one_value_in_local_memory(global int *out) {
    local int start;
    start = 32 * get_group_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[start + get_local_id(0)] = 1;
}

// launch: 64, 16, ints(50), 50
kernel void index_is_clamped_so_the_last_is_stored_often(global int *out, int n) {
    int i = min((int)get_global_id(0), n - 1);
    out[i] = 3 * i;
}

// launch: 64, 16, ints(16)
kernel void neighbouring_bytes(global uchar *out) {
    out[get_global_id(0)] = get_global_id(0);
}

// launch: 64, 16, floats(64)
kernel void neighbouring_elements_of_a_vector(global float2 *out) {
    int i = get_global_id(0);
    if (i % 2) out[i / 2].x = i;
    else out[i / 2].y = i;
}

// launch: 16, None, floats(48), floats(48)
kernel void packed_triples_to_the_last_byte(global float *out, global const float *in) {
    vstore3(2 * vload3(get_global_id(0), in), get_global_id(0), out);
}

// launch: 128, 32, zeros(4), ints(128)
kernel void every_kind_of_atomic(global int *out, global const int *in) {
    int value = in[get_global_id(0)];
    atomic_add(out, value), atomic_max(out + 1, value), atomic_xchg(out + 2, value), atomic_cmpxchg(out + 3, 0, value);
    atomic_sub(out, 1);
}

// launch: 64, 16, zeros(1), floats(64)
kernel void float_sum_by_retry(volatile global float *total, global const float *in) {
    float seen, value = in[get_global_id(0)];
    do seen = *total;
    while (atomic_cmpxchg((volatile global int *)total, as_int(seen), as_int(seen + value)) != as_int(seen));
}

// launch: 128, 32, fresh(128), zeros(1)
kernel void tickets_give_places(global int *list, global int *length) {
    list[atomic_inc(length)] = get_global_id(0);
}

// launch: 128, 32, ints(1), fresh(4), zeros(1), ints(128)
kernel void last_group_finishes(global int *out, volatile global int *parts, global int *arrived, global const int *in) {
    local int is_last;
    int lid = get_local_id(0), sum = work_group_reduce_add(in[get_global_id(0)]);
    if (lid == 0) {
        parts[get_group_id(0)] = sum;
        mem_fence(CLK_GLOBAL_MEM_FENCE);
        is_last = atomic_inc(arrived) == get_num_groups(0) - 1;
        mem_fence(CLK_GLOBAL_MEM_FENCE);
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (is_last) {
        sum = work_group_reduce_add(lid < 4 ? parts[lid] : 0);
        if (lid == 0) *out = sum;
    }
}

// launch: 8, 1, fresh(8), zeros(8), zeros(1)
kernel void each_group_hands_on_its_sum(global int *sums, global atomic_int *ready, global atomic_int *tickets) {
    int turn = atomic_fetch_add_explicit(tickets, 1, memory_order_relaxed, memory_scope_device), before = 0;
    if (turn > 0) {
        while (!atomic_load_explicit(&ready[turn - 1], memory_order_acquire, memory_scope_device)) {}
        before = sums[turn - 1];
    }
    sums[turn] = before + turn;
    atomic_store_explicit(&ready[turn], 1, memory_order_release, memory_scope_device);
}

// launch: 8, 1, zeros(1), zeros(1)
kernel void under_a_spin_lock(global int *total, global atomic_int *lock) {
    while (atomic_exchange_explicit(lock, 1, memory_order_acquire, memory_scope_device)) {}
    *total += 1;
    atomic_store_explicit(lock, 0, memory_order_release, memory_scope_device);
}

// launch: 16, None, fresh(64)
typedef struct { char tag; double value; } tagged;
kernel void struct_with_padding_is_stored(global tagged *out) {
    tagged item;
    item.tag = 1, item.value = get_global_id(0);
    out[get_global_id(0)] = item;
}

// launch: 16, 16, floats(16)
typedef struct { int count; float items[4]; } bag;
kernel void half_filled_struct_is_copied(global float *out) {
    local bag bags[16];
    int lid = get_local_id(0);
    bag own;
    own.count = 1, own.items[0] = lid;
    bags[lid] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    bag other = bags[15 - lid];
    float sum = 0;
    for (int k = 0; k < other.count; k++) sum += other.items[k];
    out[lid] = sum;
}

// launch: 16, None, floats(16)
kernel void unused_elements_take_part_in_arithmetic(global float *out) {
    float4 v;
    v.xy = (float2)(get_global_id(0), 1);
    float4 scaled = fmax(2 * v + 1, 0);
    out[get_global_id(0)] = scaled.x + scaled.y;
}

// launch: 16, None, fresh(64)
kernel void vector_of_three_is_stored(global float3 *out) {
    float3 v;
    v.x = 1, v.y = 2, v.z = get_global_id(0);
    out[get_global_id(0)] = v;
}

// launch: 16, None, ints(16)
kernel void undefined_value_is_not_chosen(global int *out) {
    int i = get_global_id(0), half_of;
    if (i % 2 == 0) half_of = i / 2;
    out[i] = (i % 2 == 0 ? half_of : 0) + select(0, half_of, i % 2 == 0) + (i % 2 == 0 && half_of > 3);
}

// launch: 16, None, ints(16)
kernel void undefined_bytes_are_masked_off(global uint *out) {
    union { uint word; uchar bytes[4]; } packed;
    packed.bytes[0] = get_global_id(0);
    out[get_global_id(0)] = packed.word & 0xff;
}

// launch: 32, 32, floats(32), floats(20), 20
kernel void unloaded_part_of_a_tile_is_moved_but_not_used(global float *out, global const float *in, int n) {
    local float tile[32], turned[32];
    int lid = get_local_id(0);
    if (lid < n) tile[lid] = in[lid];
    barrier(CLK_LOCAL_MEM_FENCE);
    turned[31 - lid] = 2 * tile[lid];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lid < n) out[lid] = turned[31 - lid];
}

// launch: 16, None, fresh(16)
kernel void new_buffer_is_written_and_then_read(global int *scratch) {
    int i = get_global_id(0);
    scratch[i] = i;
    if (scratch[i] > 3) scratch[i] *= 2;
}

// launch: 16, None, ints(16), ints(16)
kernel void pointer_leaves_the_buffer_and_returns(global int *out, global const int *in) {
    global const int *from_one = in - 1, *far = in + 1000000;
    out[get_global_id(0)] = from_one[get_global_id(0) + 1] + far[-1000000];
}

// launch: 16, None, ints(16), ints(32)
kernel void pointer_is_aligned_as_an_integer(global int *out, global const int *in) {
    global const int4 *aligned = (global const int4 *)((uintptr_t)(in + get_global_id(0) + 3) & ~(uintptr_t)15);
    out[get_global_id(0)] = aligned->x;
}

// launch: 16, 16, ints(16), ints(16)
int first_of(const int *anywhere) { return *anywhere; }
kernel void generic_pointers(global int *out, global const int *in) {
    local int tile[16];
    int lid = get_local_id(0), own = lid;
    tile[lid] = lid;
    const int *choices[] = {&own, &tile[lid], &in[lid]};
    out[lid] = first_of(choices[lid % 3]);
}

// launch: 16, None, ints(16), ints(20)
typedef struct __attribute__((packed)) { uchar tag; uint value; } field;
kernel void packed_struct(global uint *out, global const field *in) {
    out[get_global_id(0)] = in[get_global_id(0)].value;
}

// launch: 16, None, ints(16), ints(16), None
kernel void guards_are_in_the_expression(global int *out, global const int *in, global const int *extra) {
    int i = get_global_id(0), divisor = in[i];
    out[i] = (i > 0 && in[i - 1] > 2) + (divisor ? 100 / divisor : 0) + (extra ? extra[i] : 0) + (i ? 9 % i : 0);
}

// launch: 16, None, floats(16)
kernel void float_division_by_zero(global float *out) {
    out[get_global_id(0)] = 1.0f / get_global_id(0);
}

// launch: (8, 8), None, floats(64), image(8, 8)
kernel void samplers_handle_the_border(global float *out, read_only image2d_t in) {
    const sampler_t border = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST, edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
    const sampler_t exact = CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float4 sum = read_imagef(in, border, at - 3) + read_imagef(in, edge, convert_float2(at) * 2);
    out[8 * at.y + at.x] = sum.x + read_imagef(in, exact, at).y;
}

// launch: 64, 16, ints(64), 3
kernel void whole_groups_take_other_paths(global int *out, int rounds) {
    if (get_group_id(0) == 3) return;
    for (int k = 0; k < rounds + get_group_id(0); k++) barrier(CLK_LOCAL_MEM_FENCE);
    if (get_group_id(0) % 2) barrier(CLK_GLOBAL_MEM_FENCE);
    out[get_global_id(0)] = 1;
}

// launch: 16, 16, ints(16), ints(16)
kernel void loop_steered_through_local_memory(global int *out, global const int *in) {
    local int changed;
    int lid = get_local_id(0), value = in[lid];
    do {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lid == 0) changed = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (value > 1) value /= 2, changed = 1;
        barrier(CLK_LOCAL_MEM_FENCE);
    } while (changed);
    out[lid] = value;
}

// launch: 50, 32, ints(50)
kernel void last_group_is_smaller(global int *out) {
    local int tile[32];
    int lid = get_local_id(0);
    tile[lid] = lid;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = tile[get_local_size(0) - 1 - lid] + work_group_reduce_max(lid);
}

// launch: 64, 64, ints(64)
kernel void exchange_within_a_sub_group(global int *out) {
    local int tile[64];
    int lid = get_local_id(0);
    tile[lid] = lid;
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    int value = tile[lid ^ 1];
    if (get_sub_group_id() == 1) value += sub_group_reduce_add(value);
    out[lid] = value + sub_group_broadcast(value, 0);
}

// launch: 64, 32, fresh(64), floats(64)
kernel void async_copies_there_and_back(global float *out, global const float *in) {
    local float tile[32];
    int start = 32 * get_group_id(0);
    event_t done = async_work_group_copy(tile, in + start, 32, 0);
    wait_group_events(1, &done);
    tile[31 - get_local_id(0)] *= 2;
    barrier(CLK_LOCAL_MEM_FENCE);
    done = async_work_group_strided_copy(out + get_group_id(0), tile, 32, 2, 0);
    wait_group_events(1, &done);
}

// launch: 64, None, *[ints(64)] * 2
kernel void one_buffer_as_input_and_output(global int *out, global const int *in) {
    out[get_global_id(0)] = 2 * in[get_global_id(0)];
}

// launch: 16, None, ints(16), ints(16, read_only=True)
kernel void read_only_buffer_without_const(global int *out, global int *in) {
    out[get_global_id(0)] = in[15 - get_global_id(0)];
}

// launch: 16, None, floats(16)
kernel void built_ins_fill_their_outputs(global float *out) {
    float whole, cosine, x = 0.3f * get_global_id(0);
    int exponent;
    float sum = fract(x, &whole) + sincos(x * 1e20f, &cosine) + frexp(x, &exponent);
    out[get_global_id(0)] = sum + whole + cosine + exponent;
}
