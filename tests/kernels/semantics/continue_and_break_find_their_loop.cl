// launch: global 5
// expect: out = 33 22 23 13 33
kernel void test(global int *out) {
    int i = get_global_id(0), sum = 0, k = 0;
    do {
        switch (i) {
        case 1: if (k == 1) continue;
        case 2: if (k == 2 && i == 2) sum -= 10;
            break;
        case 3: sum += ({ if (k > 0) { sum++; continue; } 0; });
        }
        sum += 11;
    } while (++k < 3);
    out[i] = sum;
}
