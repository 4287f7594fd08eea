// launch: global 48
// given: in[48] = i < 40 ? 0.37f * i - 7 : 3.1e6f * i
// tolerance: 1e-6
// expect: out[288] = i % 3 == 0 ? sine(in[i / 6] * (i % 6 ? 2 : 1)) : cosine(in[i / 6] * (i % 6 == 1 ? 1 : i % 6 == 4 ? 2 : 4))
float sine(float x) { return sin(x); }
float cosine(float x) { return cos(x); }

kernel void test(global const float *in, global float *out) {
    float x = in[get_global_id(0)];
    out += 6 * get_global_id(0);
    out[0] = sin(x);
    out[2] = cos(x * 4);
    out[1] = cos(x);
    out[4] = cos(2 * (double)x);
    out[3] = sin(2 * (double)x);
    out[5] = cos(x * 4);
}
