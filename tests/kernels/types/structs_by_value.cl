// launch: global 18
// given: int start = 1 2 10 20 30
// expect: out[18] = i % 2 ? 3 + 10 * (i % 3 + 1) + i : 3 + 10 * (i % 3 + 1)
typedef struct { int a, b; } Pair;
typedef struct { Pair pair; int list[3]; } State;

__attribute__((noinline)) State bump(State state, int index, int by) {
    state.list[index] += by;
    return state;
}

kernel void test(global int *out, State start) {
    int i = get_global_id(0);
    State bumped = bump(start, i % 3, i), chosen = i % 2 ? bumped : start;
    start.pair.a = -1;
    out[i] = chosen.pair.a + chosen.pair.b + chosen.list[i % 3];
}
