// launch: global 1
// expect: out = 1 2 3 4 0 7 8 97 0 3 9 0
typedef struct { int pair[2]; struct { short x; union { int whole; char part; }; }; } Nested;

kernel void test(global int *out) {
    Nested list[] = { 1, 2, 3, 4, [2].x = 7, 8 };
    char words[2][3] = { "ab", { 'c' } };
    int overwritten[2][2] = { { 1, 2 }, [0] = { 9 } };
    out[0] = list[0].pair[0], out[1] = list[0].pair[1], out[2] = list[0].x, out[3] = list[0].whole;
    out[4] = list[1].whole, out[5] = list[2].x, out[6] = list[2].whole;
    out[7] = words[0][0], out[8] = words[1][1], out[9] = sizeof list / sizeof *list;
    out[10] = overwritten[0][0], out[11] = overwritten[0][1];
}
