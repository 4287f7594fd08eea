kernel void diffuse(global float *next, global const float *now) {
    int i = get_global_id(0), last = get_global_size(0) - 1;
    next[i] = 0.5f * now[i] + 0.25f * (now[max(i - 1, 0)] + now[min(i + 1, last)]);
}
