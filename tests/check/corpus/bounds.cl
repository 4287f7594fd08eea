// launch: 128, 32, ints(100), ints(100), 100
kernel void rounded_up_range(global int *out, global const int *in, int n) {
    int i = get_global_id(0);
#if !FAULTY
    if (i >= n) return;
#endif
    out[i] = 2 * i + in[0];  //! out-of-bounds
}

// launch: 128, 32, ints(100), 100
kernel void guard_off_by_one(global int *out, int n) {
    int i = get_global_id(0);
    if (FAULTY ? i <= n : i < n)
        out[i] = i;  //! out-of-bounds
}

// launch: 64, None, floats(64), floats(64)
kernel void left_neighbour(global float *out, global const float *in) {
    int i = get_global_id(0);
    int left = FAULTY ? i - 1 : max(i - 1, 0);
    out[i] = in[i] - in[left];  //! out-of-bounds
}

// launch: 64, None, floats(64), floats(64)
kernel void unsigned_index_wraps(global float *out, global const float *in) {
    uint i = get_global_id(0);
#if FAULTY
    if (i - 1 >= 0) out[i] = in[i - 1];  //! out-of-bounds
#else
    if (i >= 1) out[i] = in[i - 1];
#endif
}

// launch: (16, 8), (4, 4), floats(128), floats(128), 16, 8
kernel void width_for_height(global float *out, global const float *in, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1);
    float value = in[x * (FAULTY ? width : height) + y];  //! out-of-bounds
    out[y * width + x] = value;
}

// launch: 64, None, floats(16 if FAULTY else 64)
kernel void size_in_elements_not_bytes(global float *out) {
    out[get_global_id(0)] = 1.0f;  //! out-of-bounds
}

// launch: 16, None, floats(16), floats(48 if FAULTY else 64)
kernel void float3_takes_four(global float *out, global const float3 *points) {
    int i = get_global_id(0);
    float3 p = points[i];  //! out-of-bounds
    out[i] = length(p);
}

// launch: 16, None, floats(16), floats(62), 62
kernel void vector_load_over_the_end(global float *out, global const float *in, int n) {
    int i = get_global_id(0);
    if (FAULTY ? 4 * i < n : 4 * i + 3 < n)
        out[i] = dot(vload4(i, in), (float4)(1));  //! out-of-bounds
}

// launch: 16, None, floats(64)
kernel void vector_store_offset_counts_vectors(global float *out) {
    int i = get_global_id(0);
    vstore4((float4)(i), FAULTY ? 4 * i : i, out);  //! out-of-bounds
}

// launch: 32, None, ints(32 * (3 if FAULTY else 4))
typedef struct { int id; double mass; } body;
kernel void struct_is_padded(global body *bodies) {
    bodies[get_global_id(0)].mass = 1;  //! out-of-bounds
}

// launch: 16, None, ints(16 * 5), ints(16 * 5)
typedef struct { int key, payload[4]; } record;
kernel void struct_copy_from_next(global record *out, global const record *in) {
    int i = get_global_id(0), next = FAULTY ? i + 1 : (i + 1) % 16;
    out[i] = in[next];  //! out-of-bounds
}

// launch: (8, 8), None, floats(64), floats(64), 8
float pixel(global const float *image, int x, int y, int side) {
#if !FAULTY
    y = clamp(y, 0, side - 1);
#endif
    return image[y * side + x];  //! out-of-bounds
}
kernel void in_a_helper(global float *out, global const float *in, int side) {
    int x = get_global_id(0), y = get_global_id(1);
    out[y * side + x] = pixel(in, x, y - 1, side) + pixel(in, x, y + 1, side);
}

// launch: 8, None, ints(8), ints(64), 8
kernel void pointer_walks_too_far(global int *sums, global const int *rows, int width) {
    global const int *p = rows + get_global_id(0) * width, *end = p + width;
    int sum = 0;
    while (FAULTY ? p <= end : p < end)
        sum += *p++;  //! out-of-bounds
    sums[get_global_id(0)] = sum;
}

// launch: 64, None, ints(64), ints(64), ints(32 if FAULTY else 64)
kernel void pointer_chosen_at_run_time(global int *out, global const int *even, global const int *odd) {
    int i = get_global_id(0);
    global const int *from = i % 2 ? odd : even;
    out[i] = from[i];  //! out-of-bounds
}

// launch: 64, None, zeros(16), ints(64)
kernel void histogram_bin(global int *bins, global const int *values) {
    int bin = (values[get_global_id(0)] + 1) / 4;
    atomic_inc(&bins[FAULTY ? bin : min(bin, 15)]);  //! out-of-bounds
}

// launch: 64, None, ints(16), zeros(1), 16
kernel void append_to_a_full_list(global int *list, global int *length, int capacity) {
    int slot = atomic_inc(length);
    if (FAULTY || slot < capacity)
        list[slot] = get_global_id(0);  //! out-of-bounds
}

// launch: 64, None, ints(64), ints(64)
kernel void hash_is_negative(global int *out, global const int *table) {
    int i = get_global_id(0), hash = i * 2654435761u;
    out[i] = table[FAULTY ? hash % 64 : (uint)hash % 64];  //! out-of-bounds
}

// launch: 4, None, ints(4)
kernel void far_beyond_the_buffer(global int *out) {
    size_t i = get_global_id(0);
    out[i << (FAULTY ? 36 : 0)] = 1;  //! out-of-bounds
}

// launch: 64, None, part(ints(256), 64, 32 if FAULTY else 64)
kernel void past_a_sub_buffer(global int *out) {
    out[get_global_id(0)] = 7;  //! out-of-bounds
}

// launch: 64, None, ints(64), part(ints(256), 64, 64)
kernel void before_a_sub_buffer(global int *out, global const int *in) {
    int i = get_global_id(0);
    out[i] = FAULTY || i > 0 ? in[i - 1] : 0;  //! out-of-bounds
}

// launch: 64, None, shared(60 if FAULTY else 64)
kernel void past_shared_memory(global int *out) {
    out[get_global_id(0)] = 7;  //! out-of-bounds
}

// launch: 64, None, ints(64), pointer_to(shared(60 if FAULTY else 64))
typedef struct { global int *values; } view;
kernel void through_a_stored_pointer(global int *out, global const view *in) {
    int i = get_global_id(0);
    out[i] = in->values[i];  //! out-of-bounds
}

// launch: 16, None, floats(16), floats(9 if FAULTY else 25)
kernel void constant_argument(global float *out, constant float *weights) {
    float sum = 0;
    for (int k = 0; k < 25; k++)
        sum += weights[k];  //! out-of-bounds
    out[get_global_id(0)] = sum;
}

// launch: 12, None, ints(12)
constant int days[12] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
kernel void constant_table(global int *out) {
    int month = get_global_id(0) + 1;
    out[month - 1] = days[FAULTY ? month : month - 1];  //! out-of-bounds
}

// launch: 128, 64, ints(128)
kernel void local_array_smaller_than_group(global int *out) {
    local int tile[FAULTY ? 32 : 64];
    int lid = get_local_id(0);
    tile[lid] = lid;  //! out-of-bounds
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = tile[lid / 2];
}

// launch: 64, 32, ints(64)
kernel void local_array_by_global_id(global int *out) {
    local int tile[32];
    int lid = get_local_id(0), gid = get_global_id(0);
    tile[lid] = gid;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[gid] = tile[FAULTY ? gid : lid];  //! out-of-bounds
}

// launch: 64, 32, floats(64), local(8 if FAULTY else 32)
kernel void local_argument_too_small(global float *out, local float *scratch) {
    scratch[get_local_id(0)] = 1;  //! out-of-bounds
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = scratch[0];
}

// launch: 32, 32, ints(32), local(32), local(32)
kernel void into_the_next_local_argument(global int *out, local int *first, local int *second) {
    int lid = get_local_id(0);
    first[lid] = second[lid] = lid;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[lid] = first[FAULTY ? lid + 1 : (lid + 1) % 32];  //! out-of-bounds
}

// launch: (8, 8), (8, 8), floats(64)
kernel void tile_without_halo(global float *out) {
    local float tile[8][8];
    int x = get_local_id(0), y = get_local_id(1);
    tile[y][x] = x + y;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[8 * y + x] = tile[FAULTY ? y + 1 : min(y + 1, 7)][x];  //! out-of-bounds
}

// launch: 16, None, ints(16), 9
kernel void private_array(global int *out, int taps) {
    int window[FAULTY ? 8 : 9];
    for (int k = 0; k < taps; k++)
        window[k] = k * get_global_id(0);  //! out-of-bounds
    out[get_global_id(0)] = window[get_global_id(0) % 8];
}

// launch: 16, None, ints(16)
void push(int *stack, int *depth, int value) {
    if (FAULTY || *depth < 8)
        stack[(*depth)++] = value;  //! out-of-bounds
}
kernel void private_stack_overflows(global int *out) {
    int stack[8], depth = 0, i = get_global_id(0);
    for (int k = 0; k <= i; k++) push(stack, &depth, k);
    out[i] = stack[0] + depth;
}

// launch: 16, None, ints(16), ints(16)
kernel void private_counts_by_data(global int *out, global const int *in) {
    int counts[4] = {0, 0, 0, 0}, i = get_global_id(0);
    counts[FAULTY ? in[i] / 3 : in[i] / 4] = 1;  //! out-of-bounds
    out[i] = counts[0] + counts[3];
}

// launch: 32, 32, floats(32), floats(32)
kernel void async_copy_counts_elements(global float *out, global const float *in) {
    local float tile[128];
    event_t done = async_work_group_copy(tile, in, FAULTY ? 32 * sizeof(float) : 32, 0);  //! out-of-bounds
    wait_group_events(1, &done);
    out[get_global_id(0)] = tile[get_local_id(0)];
}

// launch: 16, None, floats(4 if FAULTY else 8)
kernel void halves(global half *out) {
    vstore_half(1.5f, get_global_id(0), out);  //! out-of-bounds
}

// launch: (16, 16), None, image(16, 12)
kernel void image_write(write_only image2d_t out) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    if (FAULTY || all(at < get_image_dim(out)))
        write_imagef(out, at, (float4)(1));  //! out-of-bounds
}

// launch: (8, 8), None, floats(64), image(8, 8)
kernel void image_read_without_sampler(global float *out, read_only image2d_t in) {
    int x = get_global_id(0), y = get_global_id(1);
    out[8 * y + x] = read_imagef(in, (int2)(FAULTY ? x + 1 : min(x + 1, 7), y)).x;  //! out-of-bounds
}

// launch: (8, 8), None, floats(64), image(8, 8)
constant sampler_t nearest = CLK_FILTER_NEAREST | (FAULTY ? CLK_ADDRESS_NONE : CLK_ADDRESS_CLAMP_TO_EDGE);
kernel void image_read_without_addressing(global float *out, read_only image2d_t in) {
    int x = get_global_id(0), y = get_global_id(1);
    out[8 * y + x] = read_imagef(in, nearest, (int2)(x, y - 1)).x;  //! out-of-bounds
}

// launch: 16, None, ints(16), pointer_to(shared(8))
kernel void each_lane_finds_its_own_offset(global int *out, global const ulong *table) {
    int i = get_global_id(0);
    global int *element = (global int *)(table[0] + 4 * (i % 8));
    out[i] = element[FAULTY && i == 7 ? 1 : -(i % 8)];  //! out-of-bounds
}
