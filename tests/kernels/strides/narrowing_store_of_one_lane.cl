// Each lane's store has a constant mask, and must write two bytes of the wider value, not four.
// always: avx512/quick/shape/8,1,2,dim1
// launch: global 15x8, local 5x8
// given: counts[720] = 7
// expect: counts[720] = i % 6 ? 7 : 8
__attribute__((noinline)) ushort count(ushort *unused, global ushort *counts) {
    int x = get_global_id(0), y = get_global_id(1);
    counts[(y * 15 + x) * 6] += (ushort)1;
    return 1;
}

kernel void test(global ushort *counts) {
    ushort unused = 1;
    count(&unused, counts);
}
