// launch: global 64, local 32
// given: sums[5] = 0
// given: tickets[64] = 0
// expect: sums[5] = 2016 -64 63 64 0
// expect: tickets[64] = 1
typedef union { uint bits; float value; } Word;

void add_rereading(volatile global float *p, float amount) {
    Word old, new;
    do {
        old.value = *p;
        new.value = amount + old.value;
    } while (atomic_cmpxchg((volatile global uint *)p, old.bits, new.bits) != old.bits);
}

float subtract_carrying(volatile global float *p, float amount) {
    Word expected, seen = {.value = *p};
    do {
        expected = seen;
        seen.bits = atomic_cmpxchg((volatile global uint *)p, expected.bits, as_uint(expected.value - amount));
    } while (seen.bits != expected.bits);
    return expected.value - amount;
}

#define UPDATE(space, p, new) \
    for (int old = as_int(*(p)), seen; (seen = atomic_cmpxchg((space int *)(p), old, as_int(new))) != old;) old = seen

kernel void test(global float *sums, global int *tickets) {
    local float in_group;
    int i = get_global_id(0);
    if (get_local_id(0) == 0) in_group = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    add_rereading(sums, i);
    atomic_inc(tickets - 1 - (int)subtract_carrying(sums + 1, 1));
    UPDATE(global, sums + 2, fmax(as_float(old), i));
    UPDATE(local, &in_group, as_float(old) + 1);
    // The old value is the second operand of a difference, which no atomic does.
    UPDATE(global, sums + 4, 1 - as_float(old));
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) add_rereading(sums + 3, in_group);
}
