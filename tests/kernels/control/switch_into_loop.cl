// launch: global 21
// expect: out[21] = i + 1
kernel void test(global int *out) {
    int count = get_global_id(0) + 1, rounds = (count + 3) / 4, done = 0;
    switch (count % 4) {
    case 0: do { done++;
    case 3: done++;
    case 2: done++;
    case 1: done++;
            } while (--rounds > 0);
    }
    out[get_global_id(0)] = done;
}
