// launch: global 8
// expect: out[8] = (i % 4 == 1 ? 2110 : 2010) + i % 4 - 1
kernel void test(global int *out) {
    int id = get_global_id(0), lane = id % 4;
    int4 held = (int4)(0, 1, 2, 3), stored[2] = {0, 0};
    held[lane] += 10;
    stored[id / 4][lane] = 2000;
    stored[0].odd[0] += stored[1].y + stored[0].y == 2000 ? 100 : 0;
    // True fills a vector with -1.
    out[id] = held[lane] + stored[0][lane] + stored[1][lane] + ((int2)true).y;
}
