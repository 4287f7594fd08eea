// launch: global 1
// expect: out = 4 3 2 1 2 1 2 1 5 5 2 1
typedef struct { int a, b; } Pair;

Pair swapped(const Pair *pair) { return (Pair){ pair->b, pair->a }; }

int first_after_change(Pair copy, Pair *original) {
    original->a = 9;
    return copy.a;
}

kernel void test(global int *out) {
    int4 v = (int4)(1, 2, 3, 4);
    Pair p = { 1, 2 }, q = { 1, 2 }, r = { 5, 6 };
    int2 w = (int2)(1, 2);
    v.wzyx = v;
    vstore4(v, 0, out);
    p = (Pair){ p.b, p.a };
    q = swapped(&q);
    out[4] = p.a, out[5] = p.b, out[6] = q.a, out[7] = q.b;
    out[8] = first_after_change(r, &r);
    out[9] = (r = q = (Pair){ 5, 0 }).a;
    w = (int2)(w.y, w.x);
    vstore2(w, 5, out);
}
