// launch: global 40
// given: words = 0 0x100000000
// expect: words = 0x2800000000 7
kernel void test(global ulong *words) {
    atomic_add(words, 1ul << 32);
    atomic_cmpxchg(words + 1, 1ul << 32, 7ul);
}
