// Functions whose results are exact or correctly rounded: signs, rounding, and the parts of a number.

ELEMENTWISE real fabs(real x) { return __weft_fabs(x); }
ELEMENTWISE real copysign(real x, real y) { return __weft_copysign(x, y); }
ELEMENTWISE real floor(real x) { return __weft_floor(x); }
ELEMENTWISE real ceil(real x) { return __weft_ceil(x); }
ELEMENTWISE real trunc(real x) { return __weft_trunc(x); }
ELEMENTWISE real rint(real x) { return __weft_rint(x); }
ELEMENTWISE real fma(real a, real b, real c) { return __weft_fma(a, b, c); }
ELEMENTWISE real mad(real a, real b, real c) { return __weft_muladd(a, b, c); }
ELEMENTWISE real fmin(real x, OR_SCALAR real y) { return __weft_fmin(x, y); }
ELEMENTWISE real fmax(real x, OR_SCALAR real y) { return __weft_fmax(x, y); }
ELEMENTWISE real fdim(real x, real y) { return x <= y ? ZERO : x - y; }
ELEMENTWISE real nan(word code) { return as_real(as_word(NOT_A_NUMBER) | (code & FRACTION_MASK)); }

ELEMENTWISE real maxmag(real x, real y) { return fabs(x) > fabs(y) ? x : fabs(y) > fabs(x) ? y : fmax(x, y); }
ELEMENTWISE real minmag(real x, real y) { return fabs(x) < fabs(y) ? x : fabs(y) < fabs(x) ? y : fmin(x, y); }

#define JUST_BELOW_ONE as_real(as_word(ONE) - 1)

// Adding a whole half would carry the number just below a half up to 1.
ELEMENTWISE real round(real x) { return trunc(x + copysign(JUST_BELOW_ONE * 0.5f, x)); }

ELEMENTWISE real fract(real x, real *whole) {
    real below = floor(x);
    *whole = below;
    return (x == 0) | (fabs(x) == INFINITE) ? copysign(ZERO, x) : at_most(x - below, JUST_BELOW_ONE);
}

ELEMENTWISE real modf(real x, real *whole) {
    real inner = trunc(x);
    *whole = inner;
    return copysign(x == inner ? ZERO : x - inner, x);
}

ELEMENTWISE real nextafter(real x, real y) {
    word step = (x < y) != has_sign(x) ? 1 : -1;
    real next = x == 0 ? copysign(as_real((word)1), y) : as_real(as_word(x) + step);
    return (x < y) | (x > y) ? next : x == y ? y : x + y;
}

ELEMENTWISE real ldexp(real x, OR_SCALAR int n) {
    if (RARE((uint)n + (BIAS - 1) >= 2 * BIAS)) {
        // A step down stops short enough that, if it rounds at all, the result is zero anyway.
        int step = n > 0 ? BIAS : 2 + FRACTION_BITS - BIAS;
        x *= power_of_two(step);
        n -= step;
        bool again = (uint)n + (BIAS - 1) >= 2 * BIAS;
        x *= again ? power_of_two(step) : ONE;
        n = __weft_smax(__weft_smin(again ? n - step : n, BIAS), 1 - BIAS);
    }
    return x * power_of_two(n);
}

// Multiplying by 2 to this power makes any denormal number normal. It is a multiple of 3 for the sake of cbrt.
#define DENORMAL_SHIFT BY_TYPE(24, 54)

static bool is_abnormal(real x) { return outside(fabs(x), SMALLEST_NORMAL, INFINITE); }
static bool is_denormal(real x) { return !outside(fabs(x), as_real((word)1), SMALLEST_NORMAL); }
static int exponent_field(real x) { return (int)(as_word(fabs(x)) >> FRACTION_BITS) - BIAS; }
static int denormal_exponent(real x) { return exponent_field(x * power_of_two(DENORMAL_SHIFT)) - DENORMAL_SHIFT; }

ELEMENTWISE int ilogb(real x) {
    int exponent = exponent_field(x);
    if (RARE(is_abnormal(x)))
        exponent = is_denormal(x) ? denormal_exponent(x) : x == 0 ? FP_ILOGB0 : x != x ? FP_ILOGBNAN : INT_MAX;
    return exponent;
}

ELEMENTWISE real logb(real x) {
    real exponent = exponent_field(x);
    if (RARE(is_abnormal(x))) exponent = is_denormal(x) ? (real)denormal_exponent(x) : x == 0 ? -INFINITE : fabs(x);
    return exponent;
}

static real mantissa_of(real x) { return as_real((as_word(x) & (SIGN_MASK | FRACTION_MASK)) | as_word(ONE / 2)); }

ELEMENTWISE real frexp(real x, int *exponent) {
    real mantissa = mantissa_of(x);
    int power = exponent_field(x) + 1;
    if (RARE(is_abnormal(x))) {
        mantissa = is_denormal(x) ? mantissa_of(x * power_of_two(DENORMAL_SHIFT)) : x;
        power = is_denormal(x) ? denormal_exponent(x) + 1 : 0;
    }
    *exponent = power;
    return mantissa;
}
