// A square wave, from its first 32 harmonics.
#define SQUARE_WAVE(name, sine) \
    kernel void name(global float *out, float start) { \
        float x = start + get_global_id(0) * 0x1p-16f, sum = 0; \
        for (int k = 1; k < 64; k += 2) sum += sine(k * x) * (1.0f / k); \
        out[get_global_id(0)] = sum; \
    }

SQUARE_WAVE(with_sin, sin)
SQUARE_WAVE(with_native_sin, native_sin)
