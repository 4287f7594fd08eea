// launch: global 70
// expect: out[70] = search(i)
int search(int id) {
    int sum = 0;
    for (int a = 0; a < 6; a++) {
        if ((a + id) % 4 == 0) continue;
        for (int b = 0; b < id % 7; b++) {
            sum += a * b + 1;
            if (sum % 11 == 0) break;
            if (sum % 17 == 0) goto done;
            if (sum > 60) return -a;
        }
        sum ^= a;
    }
    sum += 1000;
done:
    return sum;
}

kernel void test(global int *out) { out[get_global_id(0)] = search(get_global_id(0)); }
