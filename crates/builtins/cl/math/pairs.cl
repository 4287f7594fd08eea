// What `src/pairs.rs` calls in place of two functions of one argument.

#define SINE_AND_COSINE(T) \
    T##2 __sin_and_cos(T x) { \
        T cosine, sine = sincos(x, &cosine); \
        return (T##2)(sine, cosine); \
    }

SINE_AND_COSINE(float)
SINE_AND_COSINE(double)
