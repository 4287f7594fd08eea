// launch: global 4
// expect: out = 0 2 4 6
kernel void inner(global int *out, int scale) { out[get_global_id(0)] = scale * get_global_id(0); }

kernel void outer(global int *out) { inner(out, 2); }
