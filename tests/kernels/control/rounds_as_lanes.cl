// A single work-item has no neighbours to share a vector with, so the rounds of its loops do. Those that depend on
// each other must not.
// launch: global 1
// given: in[103] = noise(i) % 1000; bytes[103] = i % 7; chained[103] = 1; n = 103
// expect: doubled[103] = in[i] > 500 ? 2 * in[i] : 0
// expect: chained[103] = i + 1
// expect: totals[3] = i == 0 ? sum(in, n) : i == 1 ? 15 : 6
int sum(global const int *in, int n) { return n == 0 ? 0 : in[n - 1] + ({ int s = 0; while (--n) s += in[n - 1]; s; }); }

kernel void test(global const int *in, global const uchar *bytes, global int *doubled, global int *chained,
                 global int *totals, int n) {
    int total = 0, threes = 0;
    uchar most = 0;
    for (int k = 0; k < n; k++) {
        total += in[k];
        if (in[k] > 500) doubled[k] = 2 * in[k];
    }
    for (global const uchar *p = bytes; p != bytes + n; p++) {
        if (*p == 3) threes++;
        most = max(most, *p);
    }
    for (int k = 1; k < n; k++) chained[k] += chained[k - 1];
    totals[0] = total;
    totals[1] = threes;
    totals[2] = most;
}
