// One group of 64 finds the place of the largest of `count` values.
int place_of_largest(local float *best, local int *place) {
    int id = get_local_id(0);
    for (int step = 32; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id < step && best[id + step] > best[id]) {
            best[id] = best[id + step];
            place[id] = place[id + step];
        }
    }
    return place[id];
}

kernel void argmax(global int *result, global const float *values, int count) {
    local float best[64];
    local int place[64];
    int id = get_local_id(0);
    if (id < count) best[id] = values[id];
    place[id] = id;
    int winner = place_of_largest(best, place);
    if (id == 0) *result = winner;
}

kernel void argmax_fixed(global int *result, global const float *values, int count) {
    local float best[64];
    local int place[64];
    int id = get_local_id(0);
    best[id] = id < count ? values[id] : -INFINITY;
    place[id] = id;
    int winner = place_of_largest(best, place);
    if (id == 0) *result = winner;
}
