// launch: global 99
// given: next = 0; seen[66]
// expect: next = 66; seen[66] = 1
kernel void test(global uint *next, global uint *seen) {
    if (get_global_id(0) % 3) atomic_inc(&seen[atomic_inc(next)]);
}
