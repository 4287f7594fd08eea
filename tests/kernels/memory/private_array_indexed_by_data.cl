// launch: global 45
// given: in[450] = noise(i) % 8
// expect: out[45] = count(in + 10 * i, i % 8)
int count(global const int *in, int wanted) {
    int found = 0;
    for (int k = 0; k < 10; k++) found += in[k] == wanted;
    return found;
}

kernel void test(global const int *in, global int *out) {
    int i = get_global_id(0);
    uchar bins[8] = { 0 };
    for (int k = 0; k < 10; k++) bins[in[10 * i + k]]++;
    out[i] = bins[i % 8];
}
