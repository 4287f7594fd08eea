// launch: global 40
// given: next = 0; seen[60]
// expect: next = 60; seen[60] = 1
kernel void test(global uint *next, global uint *seen) {
    uint count = get_global_id(0) % 4, start = atomic_add(next, count);
    for (uint k = 0; k < count; k++) seen[start + k]++;
}
