// launch: global 1
// expect: out = 111 1 6 5 7 2 9 9 3
int bump(int *x) { return *x += 100, 1; }

kernel void test(global int *out) {
    // The call comes wholly before the compound assignment reads its target.
    int x = 10;
    x += bump(&x);
    out[0] = x;

    // A target is evaluated once.
    int a[3] = {5, 5, 5}, i = 0;
    a[i++]++;
    out[1] = i, out[2] = a[0], out[3] = a[1];

    // So is the condition that stands for itself.
    int seven = 7, calls = 1;
    out[4] = (calls++, seven) ?: 0;
    out[5] = calls;

    // An update within another keeps its own target.
    int p = 4, q = 4;
    p += (q += 5) - 4;
    out[6] = p, out[7] = q;

    for (i = 0;; i++) x = ({ if (i == 3) break; i; });
    out[8] = i;
}
