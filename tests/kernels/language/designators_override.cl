// launch: global 1
// expect: out = 0 2 3 4 9 9 5 9 0 7 0 0 2 3 4
struct pair { int x, y; };
struct nested { int tag; union { struct { int low, high; }; long both; }; };
#define PAIRS {[0].x = 1, [0] = {.y = 2}, 3, 4}
constant struct pair lasting[] = PAIRS;

kernel void test(global int *out) {
    struct pair pairs[] = PAIRS;
    int filled[] = {[0 ... 3] = 9, [2] = 5};
    struct nested inner = {.low = 7};
    int *view = (int *)pairs;
    for (int i = 0; i < 4; i++) {
        out[i] = view[i];
        out[4 + i] = filled[i];
        out[11 + i] = ((constant int *)lasting)[i];
    }
    out[8] = inner.tag, out[9] = inner.low, out[10] = inner.high;
}
