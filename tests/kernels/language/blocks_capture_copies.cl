// options: -cl-std=CL2.0
// needs: __opencl_c_device_enqueue
// launch: global 8
// expect: out[8] = 1000 + 13 * i + 5
struct pair { char tag; int2 values; };
int (^const twice)(int) = ^(int n) { return 2 * n; };

kernel void test(global int *out) {
    int id = get_global_id(0), shared = 0, *through = &shared;
    struct pair pair = {5, (int2)(id, 10 * id)};
    int (^sum)(int) = ^(int n) {
        *through = 1000;
        return ^{ return twice(n) + pair.values.x + pair.values.y + pair.tag; }();
    };
    pair.values = -1;
    int result = sum(id);
    out[id] = result + shared;
}
