// quick: 0 slot
kernel void punned(global uint *out, float x, uint low) {
    union { float number; uint word; uchar bytes[4]; ushort halves[2]; } u = {x};
    u.bytes[1] = low;
    out[0] = u.word + u.halves[1];
}

// quick: 0 slot, 0 branch
kernel void chosen_variable(global int *out) {
    int a = 1, b = 2, *p = get_global_id(0) & 1 ? &a : &b;
    *p += 5;
    out[get_global_id(0)] = a * b;
}

// best: 0 slot, 0 loop
// quick: 1 slot, 2 loop
kernel void insertion_sort(global int *out, global const int *in) {
    int sorted[7];
    for (int i = 0; i < 7; i++) {
        int value = in[get_global_id(0) + i], j = i;
        for (; j > 0 && sorted[j - 1] > value; j--) sorted[j] = sorted[j - 1];
        sorted[j] = value;
    }
    out[get_global_id(0)] = sorted[3];
}

// best: 0 slot, 3 select
kernel void varying_index(global float *out, global const int *which, float x) {
    float options[4] = {x, x * x, -x, 1};
    out[get_global_id(0)] = options[which[get_global_id(0)]];
}

// best: 1 slot, 0 select
kernel void uniform_index(global float *out, int which) {
    float x = out[get_global_id(0)], options[8] = {x, x * x, -x, 1};
    out[get_global_id(0)] = options[which] + options[which / 2] * options[which / 3];
}

typedef struct { uint state[4], count; } Hash;

__attribute__((noinline)) void absorb(Hash *hash, const uint *words) {
    hash->state[0] += words[0] * hash->state[1];
    hash->state[1] ^= words[1];
}

// Both calls go to one callee, which takes the variables as values.
// quick: 0 slot, 2 function, 2 call, 4 result
kernel void by_value(global uint *out, uint seed) {
    Hash hash = {{1, 2, 3, 4}, 0};
    uint first[2] = {seed, get_global_id(0)}, second[2] = {7, seed};
    absorb(&hash, first);
    absorb(&hash, second);
    out[get_global_id(0)] = hash.state[0] + hash.state[1] + hash.state[3];
}

// The format is folded in, so each read is one load of a word.
// best: 1 function, 0 slot, 0 loop, 0 call
kernel void images(global float4 *out, read_only image2d_t a, read_only image2d_t b) {
    const sampler_t nearest = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    out[at.x] = read_imagef(a, nearest, at) + read_imagef(b, nearest, at) + read_imagef(a, nearest, at + 1);
}
