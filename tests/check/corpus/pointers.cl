// launch: 16, None, floats(16), floats(80)
kernel void vector_cast_at_odd_offset(global float *out, global const float *in) {
    int i = get_global_id(0);
#if FAULTY
    float4 v = *(global const float4 *)(in + 4 * i + 1);  //! misaligned
#else
    float4 v = vload4(i, in + 1);
#endif
    out[i] = v.x + v.w;
}

// launch: 16, None, ints(16), ints(32)
kernel void word_in_a_byte_stream(global uint *out, global const uchar *packets) {
    global const uchar *field = packets + 5 * get_global_id(0) + 1;
#if FAULTY
    out[get_global_id(0)] = *(global const uint *)field;  //! misaligned
#else
    out[get_global_id(0)] = as_uint(vload4(0, field));
#endif
}

// launch: 16, 16, ints(16), local(64)
kernel void local_memory_carved_up(global int *out, local uchar *pool) {
    local long *sums = (local long *)(pool + (FAULTY ? 20 : 24));
    sums[get_local_id(0)] = 5;  //! misaligned
    out[get_global_id(0)] = 1;
}

// launch: 16, None, zeros(4)
kernel void atomic_on_a_short(global ushort *counts) {
    int bin = get_global_id(0) % 8;
#if FAULTY
    atomic_inc((global uint *)(counts + bin));  //! misaligned
#else
    atomic_add((global uint *)counts + bin / 2, 1u << 16 * (bin % 2));
#endif
}

// launch: 16, None, floats(16), None
kernel void optional_input(global float *out, global const float *bias) {
    int i = get_global_id(0);
    out[i] = FAULTY || bias ? bias[i] : 0;  //! null-access
}

// launch: 16, None, None if FAULTY else ints(16)
kernel void output_was_never_made(global int *out) {
    out[get_global_id(0)] = 1;  //! null-access
}

// launch: 16, None, ints(16), ints(16)
typedef struct { int key, value; } entry;
global const entry *find(global const entry *table, int key) {
    for (int k = 0; k < 8; k++)
        if (table[k].key == key) return &table[k];
    return 0;
}
kernel void search_finds_nothing(global int *out, global const entry *table) {
    global const entry *found = find(table, get_global_id(0));
    if (FAULTY || found)
        out[get_global_id(0)] = found->value;  //! null-access
}

// launch: 16, None, floats(16, read_only=FAULTY)
kernel void scales_its_input(global float *values) {
    values[get_global_id(0)] *= 2;  //! read-only-write
}

// launch: 16, None, *(ints(16, read_only=True), ints(16))[::1 if FAULTY else -1]
kernel void arguments_swapped(global int *out, global const int *in) {
    out[get_global_id(0)] = in[get_global_id(0)];  //! read-only-write
}

// launch: 16, None, ints(1, read_only=FAULTY)
kernel void counts_in_a_read_only_buffer(global int *count) {
    atomic_inc(count);  //! read-only-write
}

// launch: 16, None, part(ints(128, read_only=FAULTY), 64, 16)
void mark(global const int *seen, int i) {
    ((global int *)seen)[i] = 1;  //! read-only-write
}
kernel void const_cast_away_in_a_sub_buffer(global const int *seen) {
    mark(seen, get_global_id(0));
}
