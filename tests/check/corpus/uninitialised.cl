// launch: 16, None, floats(16), floats(64)
kernel void sum_starts_from_anything(global float *out, global const float *in) {
    float sum;
#if !FAULTY
    sum = 0;
#endif
    for (int k = 0; k < 4; k++) sum += in[4 * get_global_id(0) + k];
    out[get_global_id(0)] = sum;  //! uninitialised
}

// launch: 16, None, ints(16), ints(16)
kernel void set_on_one_path(global int *out, global const int *in) {
    int i = get_global_id(0), sign;
    if (in[i] > 0) sign = 1;
    else if (!FAULTY || in[i] < 0) sign = -1;
    out[i] = sign;  //! uninitialised
}

// launch: 16, None, ints(16), ints(16)
kernel void flag_decides_a_branch(global int *out, global const int *in) {
    bool found;
#if !FAULTY
    found = false;
#endif
    for (int k = 0; k < 8; k++)
        if (in[k] == get_global_id(0)) found = true;
    if (found)  //! uninitialised
        out[get_global_id(0)] = 1;
}

// launch: 16, None, floats(16), floats(16)
kernel void index_of_the_best(global float *out, global const float *in) {
    int best;
#if !FAULTY
    best = 0;
#endif
    for (int k = 0; k < 8; k++)
        if (in[k] > get_global_id(0)) best = k;
    float value = in[best & 15];  //! uninitialised
    out[get_global_id(0)] = value;
}

// launch: 16, None, ints(16), ints(16)
kernel void private_counts_not_cleared(global int *out, global const int *in) {
    int counts[4], i = get_global_id(0);
    for (int k = 0; k < (FAULTY ? 1 : 4); k++) counts[k] = 0;
    for (int k = 0; k < 16; k++) counts[in[k] % 4]++;
    out[i] = counts[i % 4];  //! uninitialised
}

// launch: 16, None, floats(16)
kernel void fourth_element_of_a_vector(global float *out) {
    float4 direction;
    direction.xyz = (float3)(get_global_id(0), 1, 2);
#if !FAULTY
    direction.w = 0;
#endif
    out[get_global_id(0)] = dot(direction, direction);  //! uninitialised
}

// launch: 16, None, floats(16)
typedef struct { float distance; int object; } hit;
hit trace(int ray) {
    hit nearest;
    nearest.object = -1;
    if (!FAULTY || ray % 2) nearest.distance = ray;
    return nearest;
}
kernel void member_of_a_returned_struct(global float *out) {
    out[get_global_id(0)] = 2 * trace(get_global_id(0)).distance;  //! uninitialised
}

// launch: 16, None, floats(16)
bool root_of(float square, float *root) {
    if (square < 0) return false;
    *root = sqrt(square);
    return true;
}
kernel void result_of_a_failed_helper(global float *out) {
    float root;
    bool exists = root_of(get_global_id(0) - 4.0f, &root);
    if (FAULTY || exists) out[get_global_id(0)] = root;  //! uninitialised
}

// launch: 16, None, ints(16)
kernel void switch_without_default(global int *out) {
    int step;
    switch (get_global_id(0) % 3) {
    case 0: step = 1; break;
    case 1: step = 4; break;
#if !FAULTY
    default: step = 0;
#endif
    }
    out[get_global_id(0)] = step;  //! uninitialised
}

// launch: 32, 32, ints(8), ints(32)
kernel void local_bins_not_cleared(global int *out, global const int *in) {
    local int bins[8];
    int lid = get_local_id(0);
    if (!FAULTY && lid < 8) bins[lid] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&bins[in[lid] % 8]);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lid < 8) out[lid] = bins[lid];  //! uninitialised
}

// launch: 64, 32, floats(2), floats(50), local(32), 50
kernel void last_group_is_not_padded(global float *out, global const float *in, local float *sums, int n) {
    int lid = get_local_id(0), i = get_global_id(0);
    if (!FAULTY || i < n) sums[lid] = i < n ? in[i] : 0;
    for (int step = 16; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lid < step) sums[lid] += sums[lid + step];
    }
    if (lid == 0) out[get_group_id(0)] = sums[0];  //! uninitialised
}

// launch: 32, 32, floats(32), floats(34)
kernel void halo_is_not_loaded(global float *out, global const float *in) {
    local float tile[34];
    int lid = get_local_id(0);
    tile[lid] = in[lid];
    if (!FAULTY && lid < 2) tile[32 + lid] = in[32 + lid];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[lid] = tile[lid] + tile[lid + 1] + tile[lid + 2];  //! uninitialised
}

// launch: 64, 32, ints(64)
kernel void set_only_by_the_first_group(global int *out) {
    local int limit;
    if ((FAULTY ? get_global_id(0) : get_local_id(0)) == 0) limit = 3;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) < limit)  //! uninitialised
        out[get_global_id(0)] = 1;
}

// launch: 32, 32, floats(32), floats(32)
kernel void async_copy_of_half_a_tile(global float *out, global const float *in) {
    local float tile[32];
    event_t done = async_work_group_copy(tile, in, FAULTY ? 16 : 32, 0);
    wait_group_events(1, &done);
    out[get_global_id(0)] = 2 * tile[get_local_id(0)];  //! uninitialised
}

// launch: 16, None, fresh(16) if FAULTY else zeros(16), floats(16)
kernel void adds_to_a_new_buffer(global float *sums, global const float *in) {
    sums[get_global_id(0)] += in[get_global_id(0)];  //! uninitialised
}

// launch: 16, None, ints(16), fresh(16, written=4 if FAULTY else 16)
kernel void mask_is_partly_uploaded(global int *out, global const int *mask) {
    if (mask[get_global_id(0)] == 0)  //! uninitialised
        out[get_global_id(0)] = 1;
}

// launch: 16, None, ints(16), ints(16), fresh(16, written=0 if FAULTY else 16)
kernel void indices_are_not_uploaded(global int *out, global const int *in, global const uint *order) {
    uint from = order[get_global_id(0)] % 16;
    int value = in[from];  //! uninitialised
    out[get_global_id(0)] = value;
}

// launch: 16, None, ints(16), copy_of(fresh(16, written=8 if FAULTY else 16))
kernel void through_a_copy_on_the_host(global int *out, global const int *in) {
    out[get_global_id(0)] = in[get_global_id(0)] + 1;  //! uninitialised
}

// launch: 16, None, ints(16), fresh(16, written=8 if FAULTY else 16)
kernel void blames_the_buffer_and_not_its_copies(global int *out, global const int *in) {
    struct { int a, b; } pair = {1, 2};
    int i = get_global_id(0), x;
    x = in[i];  //! uninitialised
    pair.a = x;
    if (x > 0) out[i] = 1;  //! uninitialised
    if (pair.a < 0) out[i] = 2;
}
