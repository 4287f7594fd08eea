// launch: global 24
// given: scale = 3
// expect: out[24] = (i % 2 ? 2 : 1) * mixed(i, 3) + i % 5 * (mixed(i + 1, 3) + mixed(mixed(i, 6), 1)) + (i % 5 > 2) * mixed(2, i)
__attribute__((noinline)) int mixed(int seed, int scale) {
    int table[32];
    for (int k = 0; k < 32; k++) table[k] = k * scale + seed;
    return table[seed * 7 & 31] % 1000;
}

kernel void test(global int *out, int scale) {
    int id = get_global_id(0), sum = 0;
    if (id % 2) sum += mixed(id, scale);
    sum += mixed(id, scale);
    for (int round = 0; round < id % 5; round++) {
        sum += mixed(id + 1, scale) + mixed(mixed(id, 2 * scale), 1);
        if (round == 2) sum += mixed(round, id);
    }
    out[id] = sum;
}
