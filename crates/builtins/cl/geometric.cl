// The geometric functions.

#ifndef T

#include "types.h"

#define EACH_GEOMETRIC_WIDTH(X, ...) X(2, __VA_ARGS__) X(3, __VA_ARGS__) X(4, __VA_ARGS__)

// Squares that sum to less than SMALL_SUM may have lost digits. A factor of RESCALE or its reciprocal brings every
// such vector, and every one whose sum overflows, to where neither happens.
#define SMALL_SUM_float 0x1p-100f
#define RESCALE_float 0x1p100f
#define SMALL_SUM_double 0x1p-900
#define RESCALE_double 0x1p700

// A GPU's own roots are within the bounds, and take no branch.
static float root(float x) { return __weft_has_specialfunctions() ? __weft_sqrtestimate(x) : __weft_sqrt(x); }
static double root(double x) { return __weft_sqrt(x); }
static float inverse_root(float x) { return __weft_has_specialfunctions() ? __weft_rsqrtestimate(x) : 1 / __weft_sqrt(x); }
static double inverse_root(double x) { return 1 / __weft_sqrt(x); }

#define MEASURES(n, type) \
    type length(type##n p) { \
        type sum = dot(p, p), unit = 1; \
        if (__builtin_expect(out_of_range(sum), 0)) { \
            p *= factor_into_range(sum); \
            unit = 1 / factor_into_range(sum); \
            sum = dot(p, p); \
        } \
        return root(sum) * unit; \
    } \
    type##n normalize(type##n p) { \
        type sum = dot(p, p); \
        if (__builtin_expect(out_of_range(sum), 0)) return normalize_rescaled(p, factor_into_range(sum)); \
        return p * inverse_root(sum); \
    }

// A factor that shrinks is applied last, or a small element beside a huge one would lose its digits.
#define NORMALIZE_RESCALED(n, type) \
    static type##n normalize_rescaled(type##n p, type factor) { \
        if (any(isinf(p))) { \
            p = isinf(p) ? sign(p) : p * 0; \
            factor = 1; \
        } \
        type##n scaled = p * factor; \
        type sum = dot(scaled, scaled), reciprocal = sum == 0 ? 1 : 1 / __weft_sqrt(sum); \
        return factor < 1 ? p * reciprocal * factor : scaled * reciprocal; \
    }

#define RESCALING(type) \
    static bool out_of_range(type sum) { return (sum < SMALL_SUM_##type) | (sum == INFINITY); } \
    static type factor_into_range(type sum) { return sum < 1 ? RESCALE_##type : 1 / RESCALE_##type; } \
    EACH_GEOMETRIC_WIDTH(NORMALIZE_RESCALED, type) \
    EACH_GEOMETRIC_WIDTH(MEASURES, type)

RESCALING(float)
RESCALING(double)

// No square of a half leaves the range of float.
#define HALF_MEASURES(n, ...) \
    half length(half##n p) { \
        float##n wide = convert_float##n(p); \
        return __weft_sqrt(dot(wide, wide)); \
    } \
    half##n normalize(half##n p) { return convert_half##n(normalize(convert_float##n(p))); }

EACH_GEOMETRIC_WIDTH(HALF_MEASURES, )

#define FAST_MEASURES(n, ...) \
    float fast_length(float##n p) { return root(dot(p, p)); } \
    float fast_distance(float##n a, float##n b) { return fast_length(a - b); } \
    float##n fast_normalize(float##n p) { \
        float sum = dot(p, p), factor = half_rsqrt(sum); \
        return p * (sum < FLT_MIN ? 1 : factor); \
    }

FAST_MEASURES(, )
EACH_GEOMETRIC_WIDTH(FAST_MEASURES, )

#define DISTANCE(n, ...) T distance(VECTOR(T, n) a, VECTOR(T, n) b) { return length(a - b); }

#define BODY "geometric.cl"
#include "each_float.h"

#else

T dot(T a, T b) { return a * b; }
T dot(VECTOR(T, 2) a, VECTOR(T, 2) b) { return __weft_muladd(a.y, b.y, a.x * b.x); }
T dot(VECTOR(T, 3) a, VECTOR(T, 3) b) { return __weft_muladd(a.z, b.z, dot(a.xy, b.xy)); }
T dot(VECTOR(T, 4) a, VECTOR(T, 4) b) { return __weft_muladd(a.w, b.w, dot(a.xyz, b.xyz)); }

// Not fused, so that the product of a vector with itself is exactly zero.
VECTOR(T, 3) cross(VECTOR(T, 3) a, VECTOR(T, 3) b) { return a.yzx * b.zxy - a.zxy * b.yzx; }
VECTOR(T, 4) cross(VECTOR(T, 4) a, VECTOR(T, 4) b) { return (VECTOR(T, 4))(cross(a.xyz, b.xyz), (T)0); }

T length(T p) { return __weft_fabs(p); }
T normalize(T p) { return p == p ? sign(p) : p; }

DISTANCE(, )
EACH_GEOMETRIC_WIDTH(DISTANCE, )

#endif
