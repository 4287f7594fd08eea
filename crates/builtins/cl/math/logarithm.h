// Logarithms and inverse hyperbolic functions. Each splits its argument into a power of two and a number near 1.

// The number `2^exponent * (1 + fraction)`. Zero, infinity, NaN and negative numbers have their logarithm as the
// exponent, and some finite fraction.
typedef struct {
    real exponent, fraction;
} Split;

// With this lowest mantissa, log1p can find its fraction exactly.
#define LOG_CUT ((real)0.75f)

// Splits a positive normal number so that its mantissa is in [cut, 2 cut).
static Split split_normal(real x, real cut) {
    word offset = as_word(x) - as_word(cut);
#if REAL_BITS == 32
    real exponent = (int)offset >> FRACTION_BITS;
#else
    // Before AVX-512 there is neither a signed shift nor a conversion for 64-bit lanes.
    real exponent = as_real(offset >> FRACTION_BITS ^ as_word(ROUNDER + 2048)) - (ROUNDER + 2048);
#endif
    return (Split){exponent, as_real((offset & FRACTION_MASK) + as_word(cut)) - 1};
}

static Split split_any(real x, real cut) {
    bool small = x < SMALLEST_NORMAL;
    Split parts = split_normal(small ? x * power_of_two(DENORMAL_SHIFT) : x, cut);
    real exponent = small ? parts.exponent - DENORMAL_SHIFT : x < INFINITE ? parts.exponent : x;
    return (Split){x > 0 ? exponent : x == 0 ? -INFINITE : NOT_A_NUMBER, parts.fraction};
}

static Split split(real x, real cut) {
    Split parts = split_normal(x, cut);
    if (RARE(outside(x, SMALLEST_NORMAL, INFINITE))) parts = split_any(x, cut);
    return parts;
}

// log(1 + f), for a fraction split at LOG_CUT.
static real log_near_one(real f) {
#if REAL_BITS == 32
    return fused(log_tail(f), f * f, f);
#else
    // The series in s is a third as long. Writing its first term 2 s as f - s f hides the rounding of s.
    real s = f / (f + 2), z = s * s;
    return muladd(s, muladd(log_ratio_tail(z), z, -f), f);
#endif
}

static real log_of_parts(Split parts) { return muladd(parts.exponent, LN2, log_near_one(parts.fraction)); }

ELEMENTWISE real log(real x) { return log_of_parts(split(x, LOG_CUT)); }

ELEMENTWISE real log2(real x) {
    Split parts = split(x, LOG_CUT);
    return muladd(log_near_one(parts.fraction), LOG2_E, parts.exponent);
}

ELEMENTWISE real log10(real x) {
    Split parts = split(x, LOG_CUT);
    real head = fused(log_near_one(parts.fraction), LOG10_E, parts.exponent * LOG10_2_1);
    return muladd(parts.exponent, LOG10_2_2, head);
}

// log(1 + t). Where 1 + t is huge or not positive, it is log(far * 2^doublings) instead, so `t` may have overflowed.
static real log_one_plus(real t, real far, real doublings) {
    real sum = 1 + t;
    real scale = as_real(as_word(ONE) - ((as_word(sum) - as_word(LOG_CUT)) & ~FRACTION_MASK));
    Split parts = {split_normal(sum, LOG_CUT).exponent, muladd(t, scale, scale - 1)};
    if (RARE(outside(sum, SMALLEST_NORMAL, power_of_two(60)))) {
        parts = split_any(far, LOG_CUT);
        parts.exponent += doublings;
    }
    return log_of_parts(parts);
}

ELEMENTWISE real log1p(real x) { return copysign(log_one_plus(x, 1 + x, 0), x); }

ELEMENTWISE real asinh(real x) {
    real a = fabs(x);
    return copysign(log_one_plus(a + a * a / (1 + sqrt(muladd(a, a, 1))), a, 1), x);
}

ELEMENTWISE real acosh(real x) {
    real excess = x < 1 ? NOT_A_NUMBER : x - 1;
    return log_one_plus(excess + sqrt(muladd(excess, excess, excess + excess)), excess, 1);
}

ELEMENTWISE real atanh(real x) {
    real a = fabs(x), t = (a + a) / (1 - a);
    return log_one_plus(t, 1 + t, 0) * copysign(ONE / 2, x);
}
