// launch: global 3
// given: in[24] = i
// expect: out = 1 -3 0 4 10 -2 1 8 19 -1 1 12
typedef struct { int fields[3]; } Triple;

kernel void test(global const int *in, global int4 *out) {
    int i = get_global_id(0);
    char back = -1;
    global const int(*rows)[8] = (global const int(*)[8])in;
    global const Triple *triples = (global const Triple *)in;
    out[i] = (int4)((&rows[i][i + 2])[back], triples + i - &triples[3], in + i > in, i[(global const int3 *)in + 1].x);
}
