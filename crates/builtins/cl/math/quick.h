// The float functions that trade accuracy for speed.
//
// `half_` functions take the 8192 ulp that they are allowed. The relaxed and `native_` ones stay near the 20 bits that
// programs written for GPUs count on, apart from the native square roots and divisions, which are the processor's own
// estimates, as all the native ones are on a GPU. A function with no relaxed form is the same in both modes.

static float exp2_of_product(float a, float b) {
    if (__weft_has_specialfunctions()) return __weft_exp2estimate(a * b);
    Exponent e = nearest_exponent(a, b);
    return scaled(exp2_near_zero(muladd(a, b, -e.n)), e);
}

ELEMENTWISE float __relaxed_exp(float x) { return exp2_of_product(x, LOG2_E); }
ELEMENTWISE float __relaxed_exp10(float x) { return exp2_of_product(x, LOG2_10); }

// A program gets this one unless it asks for correct rounding.
ELEMENTWISE float __relaxed_sqrt(float x) { return __weft_has_specialfunctions() ? __weft_sqrtestimate(x) : sqrt(x); }

ELEMENTWISE float __relaxed_atan(float x) {
    float a = fabs(x), t = a > 1 ? 1 / a : a, z = t * t, angle = t * quick_atan_factor(z);
    return copysign(a > 1 ? PI / 2 - angle : angle, x);
}

// The error grows with the angle, but the result stays bounded.
ELEMENTWISE float __relaxed_sin(float x) {
    if (__weft_has_specialfunctions()) return __weft_sinestimate(x);
    float r = sinpi_rest(x * INVERSE_PI, ROUNDER);
    return r * sinpi_factor(r * r);
}

ELEMENTWISE float __relaxed_cos(float x) {
    return __weft_has_specialfunctions() ? __weft_cosestimate(x) : cos_of_turns(x * (INVERSE_PI / 2));
}

ELEMENTWISE float __relaxed_sincos(float x, float *cosine) {
    *cosine = __relaxed_cos(x);
    return __relaxed_sin(x);
}

static float quick_log2(float x) {
    Split parts = split(x, LOG_CUT);
    return muladd(quick_log2_factor(parts.fraction), parts.fraction, parts.exponent);
}

ELEMENTWISE float __relaxed_powr(float x, float y) { return exp2_of_product(y, quick_log2(x)); }

ELEMENTWISE float __relaxed_pow(float x, float y) {
    float result;
    if (is_small_integer(y) && multiply_out(x, (int)y, &result)) return result;
    result = __relaxed_powr(fabs(x), y);
    if (RARE(has_sign(x))) result = is_odd(y) ? -result : result;
    return result;
}

ELEMENTWISE float __relaxed_rootn(float x, int n) { return signed_if_odd(exp2(quick_log2(fabs(x)) / n), x, n); }

ELEMENTWISE float native_sin(float x) { return __relaxed_sin(x); }
ELEMENTWISE float native_cos(float x) { return __relaxed_cos(x); }
ELEMENTWISE float native_exp(float x) { return __relaxed_exp(x); }
ELEMENTWISE float native_exp2(float x) { return exp2(x); }
ELEMENTWISE float native_exp10(float x) { return __relaxed_exp10(x); }
ELEMENTWISE float native_log2(float x) { return __weft_has_specialfunctions() ? __weft_log2estimate(x) : quick_log2(x); }
ELEMENTWISE float native_log(float x) { return native_log2(x) * LN2; }
ELEMENTWISE float native_log10(float x) { return native_log2(x) * LOG10_2; }
ELEMENTWISE float native_powr(float x, float y) { return exp2_of_product(y, native_log2(x)); }

// Two pieces of pi are enough for the angles that programs bring.
ELEMENTWISE float native_tan(float x) {
    if (__weft_has_specialfunctions()) return native_divide(native_sin(x), native_cos(x));
    float sum = fused(x, 2 * INVERSE_PI, ROUNDER), n = sum - ROUNDER;
    return tangent((Angle){as_word(sum), fused(n, -PI_2 / 2, fused(n, -PI_1 / 2, x))});
}

ELEMENTWISE float half_exp2(float x) {
    if (__weft_has_specialfunctions()) return __weft_exp2estimate(x);
    Exponent e = nearest_integer(x);
    return scaled(rough_exp2_near_zero(x - e.n), e);
}

ELEMENTWISE float half_exp(float x) { return half_exp2(x * LOG2_E); }
ELEMENTWISE float half_exp10(float x) { return half_exp2(x * LOG2_10); }

ELEMENTWISE float half_log2(float x) {
    Split parts = split(x, LOG_CUT);
    return muladd(rough_log2_factor(parts.fraction), parts.fraction, parts.exponent);
}

ELEMENTWISE float half_log(float x) { return half_log2(x) * LN2; }
ELEMENTWISE float half_log10(float x) { return half_log2(x) * LOG10_2; }
ELEMENTWISE float half_powr(float x, float y) { return half_exp2(y * quick_log2(x)); }

ELEMENTWISE float half_sin(float x) {
    Angle angle = half_turns(x, false);
    return within_one(odd_series(negated_if_odd(angle.rest, angle.count), rough_sin_tail(angle.rest * angle.rest)));
}

// The rough polynomial would miss cos(0) = 1, which must be exact.
ELEMENTWISE float half_cos(float x) { return wide_sine(half_turns(x, true)); }

ELEMENTWISE float half_tan(float x) { return tan(x); }
ELEMENTWISE float half_rsqrt(float x) { return __weft_rsqrtestimate(x); }
ELEMENTWISE float half_sqrt(float x) {
    if (__weft_has_specialfunctions()) return __weft_sqrtestimate(x);
    return __weft_has_fineestimates() ? __weft_recipestimate(__weft_rsqrtestimate(x)) : sqrt(x);
}

// A coarse estimate is zero for the largest numbers whose reciprocals are still normal.
ELEMENTWISE float half_recip(float x) { return __weft_has_fineestimates() ? __weft_recipestimate(x) : 1 / x; }
ELEMENTWISE float half_divide(float x, float y) { return x / y; }

ELEMENTWISE float native_rsqrt(float x) { return half_rsqrt(x); }
ELEMENTWISE float native_sqrt(float x) { return half_sqrt(x); }
ELEMENTWISE float native_recip(float x) { return __weft_recipestimate(x); }
ELEMENTWISE float native_divide(float x, float y) { return x * native_recip(y); }
