// launch: global 9
// expect: out[9] = 3 * (i % 4)
kernel void test(global int *out) {
    int sum = 0;
    for (int k = 0; k < get_global_id(0) % 4; k++) {
        int list[40] = { 1 }, *literal = (int[]){ 2, 0 };
        sum += list[0] + list[k + 1] + literal[0] + literal[1];
        list[k + 2] = literal[0] = literal[1] = 100;
    }
    out[get_global_id(0)] = sum;
}
