// launch: global 6
// expect: out = 20 0 7 0 122 5
constant struct { char name[4]; int values[2]; } table[] = { { "ab", { 1, 2 } }, [2] = { .values[1] = 5, .name = "xyz" } };

kernel void test(global int *out) {
    int i = get_global_id(0);
    int list[6] = { [2] = 7, [0] = ((int[]){ 10, 20 })[1], [4] = table[i / 2].name[2], table[i / 2].values[1] };
    out[i] = list[i];
}
