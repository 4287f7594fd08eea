// The error and gamma functions.

ELEMENTWISE real erf(real x) {
    real a = fabs(x), z = a * a;
    real value = at_most(a * (erf_factor_numerator(z) / erf_factor_denominator(z)), 1);
    return copysign(a >= BY_TYPE(4, 6) ? ONE : value, x);
}

ELEMENTWISE real erfc(real x) {
    // At the limit the result has underflowed to zero.
    real a = at_most(fabs(x), BY_TYPE(10.125f, 27.5));
    Exponent e = nearest_exponent(a * a, -LOG2_E);
    real r = muladd(e.n, -LN2_2, fused(-a, a, e.n * -LN2_1));
    // The exponential stays normal, and a denormal result is rounded by the last product alone.
    e.shift += (word)WRAP_MARGIN << FRACTION_BITS;
    real tail = shifted(exp_near_zero(r), e) * (erfc_factor_numerator(a) / erfc_factor_denominator(a));
    return muladd(tail, times_sign_of(power_of_two(-WRAP_MARGIN), x), has_sign(x) ? 2 : 0);
}

// Finds gamma(1 + |x|) in Stirling's form. Dividing by x gives gamma(x), and the reflection formula gives gamma(-x).
ELEMENTWISE real tgamma(real x) {
    // At the limit the result has overflowed or underflowed.
    real a = at_most(fabs(x), BY_TYPE(50, 200));
    real b = a + 1, b_rest = a - (b - 1), y = b - 0.5f;
    Long logarithm = long_log(split_normal(b, SQRT_HALF));
    real product = y * logarithm.high;
    real rest = muladd(b_rest, logarithm.high, muladd(y, logarithm.low, fused(y, logarithm.high, -product)));
    Exponent e = nearest_exponent(product - b, LOG2_E);
    real r = muladd(e.n, -LN2_1, product) - b + muladd(e.n, -LN2_2, rest);
    // Two powers of two are held back, so that dividing by a tiny x overflows only if the result does.
    real above = close_exp_near_zero(r) * gamma_factor_numerator(a) * 0.25f, below = gamma_factor_denominator(a);
    int exponent = (int)e.n + 2;

    real dividend = above, divisor = below * copysign(a, x);
    if (x < 0) {
        real sine = sinpi(x);
        dividend = sine == 0 ? NOT_A_NUMBER : below * (PI / 16);
        divisor = above * 4 * sine;
        exponent = 6 - exponent;
    }
    real result = ldexp(dividend / divisor, exponent);
    // Factorials are whole numbers, and programs convert them to integers.
    return rint(x) == x ? rint(result) : result;
}

ELEMENTWISE real lgamma_r(real x, int *sign) {
    real a = fabs(x), logarithm = log(a);
    // lgamma(a), or lgamma(1 + a) below 1.
    real result;
    if (a < 4) {
        // The zeros at 1 and 2 are factors, so the result is accurate near them too.
        real t = a < 1 ? a : a - 1;
        result = muladd(t * (t - 1), lgamma_factor_numerator(t) / lgamma_factor_denominator(t), 0);
    } else {
        real inverse = 1 / a;
        result = muladd(a - 0.5f, logarithm - 1, muladd(lgamma_tail(inverse * inverse), inverse, STIRLING));
    }

    int side = 1;
    if (x <= 0) {
        real sine = sinpi(x);
        side = sine > 0 ? 1 : sine < 0 ? -1 : 0;
        result = side == 0 ? INFINITE : -log(fabs(sine) * INVERSE_PI * (a < 1 ? ONE : a)) - result;
    } else {
        result = a < 1 ? result - logarithm : result;
    }
    *sign = side;
    return result;
}

ELEMENTWISE real lgamma(real x) {
    int sign;
    return lgamma_r(x, &sign);
}
