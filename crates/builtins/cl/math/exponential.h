// Exponential and hyperbolic functions. Each writes its result as 2^n times a polynomial in a small rest.

// Up to this size of n, 2^n times a number near 1 is normal.
#define NORMAL_EXPONENTS ((real)(BIAS - 2))
#define WRAP_MARGIN 96

typedef struct {
    real n;
    // n, moved to the exponent field.
    word shift;
} Exponent;

static Exponent nearest_exponent(real x, real factor) {
    real sum = muladd(x, factor, ROUNDER);
    return (Exponent){sum - ROUNDER, as_word(sum) << FRACTION_BITS};
}

// `x * 2^n`, with the exponent wrapped around where that is not a normal number.
static real shifted(real x, Exponent e) { return as_real(as_word(x) + e.shift); }

static bool may_wrap(Exponent e) { return !(fabs(e.n) <= NORMAL_EXPONENTS); }

// What `shifted` should have given where it may wrap: a large or small number, infinity, zero, or NaN if n is one.
static real unwrapped(real wrapped, Exponent e) {
    real factor = e.n < 0 ? power_of_two(-WRAP_MARGIN) : power_of_two(WRAP_MARGIN);
    real near = as_real(as_word(wrapped) + as_word(ONE) - as_word(factor)) * factor;
    return fabs(e.n) < NORMAL_EXPONENTS + WRAP_MARGIN ? near : e.n < 0 ? ZERO : e.n * INFINITE;
}

// `x * 2^n` for any n, and x near 1.
static real scaled(real x, Exponent e) {
    real result = shifted(x, e);
    if (RARE(may_wrap(e))) result = unwrapped(result, e);
    return result;
}

static real less_ln2_times(real x, Exponent e) { return muladd(e.n, -LN2_2, muladd(e.n, -LN2_1, x)); }

ELEMENTWISE real exp(real x) {
    Exponent e = nearest_exponent(x, LOG2_E);
    return scaled(exp_near_zero(less_ln2_times(x, e)), e);
}

static Exponent nearest_integer(real x) {
    real sum = x + ROUNDER;
    return (Exponent){sum - ROUNDER, as_word(sum) << FRACTION_BITS};
}

ELEMENTWISE real exp2(real x) {
    if (REAL_BITS == 32 && __weft_has_specialfunctions()) return __weft_exp2estimate((float)x);
    Exponent e = nearest_integer(x);
    return scaled(exp2_near_zero(x - e.n), e);
}

ELEMENTWISE real exp10(real x) {
    Exponent e = nearest_exponent(x, LOG2_10);
    return scaled(exp10_near_zero(muladd(e.n, -LOG10_2_2, muladd(e.n, -LOG10_2_1, x))), e);
}

static real expm1_near_zero(real r) { return muladd(expm1_tail(r), r * r, r); }

// `(1 + growth) * 2^n - 1`, where 2^n is normal.
static real shifted_less_one(real growth, Exponent e) {
    real scale = shifted(1, e);
    return muladd(scale, growth, scale - 1);
}

ELEMENTWISE real expm1(real x) {
    Exponent e = nearest_exponent(x, LOG2_E);
    real growth = expm1_near_zero(less_ln2_times(x, e)), result = shifted_less_one(growth, e);
    if (RARE(may_wrap(e))) result = unwrapped(shifted(1 + growth, e), e) - 1;
    return copysign(result, x);
}

// `(e^a + sign * e^-a) / 2`, by the addition formulas for a = n ln 2 + r.
static real hyperbolic(real a, real sign) {
    Exponent e = nearest_exponent(a, LOG2_E);
    real r = less_ln2_times(a, e), z = r * r;
    real sinh_r = muladd(sinh_tail(z), z * r, r), cosh_r_less_one = cosh_tail(z) * z;
    real up = shifted(0.5f, e), down = as_real(as_word(sign / 2) - e.shift);
    real same = up + down, other = up - down;
    real result = muladd(other, sinh_r, same * cosh_r_less_one) + same;
    if (RARE(!(e.n <= NORMAL_EXPONENTS)))
        result = unwrapped(shifted(muladd(sinh_r + cosh_r_less_one, 0.5f, 0.5f), e), e);
    return result;
}

ELEMENTWISE real sinh(real x) { return copysign(hyperbolic(fabs(x), -1), x); }
ELEMENTWISE real cosh(real x) { return hyperbolic(fabs(x), 1); }

ELEMENTWISE real tanh(real x) {
    // From here on the result rounds to 1.
    real a = at_most(fabs(x), BY_TYPE(10, 20)), twice = a + a;
    Exponent e = nearest_exponent(twice, LOG2_E);
    // The rounding of ln 2 grows with n, but its effect on the result shrinks faster.
    real grown = shifted_less_one(expm1_near_zero(muladd(e.n, -LN2, twice)), e);
    return copysign(grown / (grown + 2), x);
}
