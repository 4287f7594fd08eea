// Powers, as e^(y log x). The product magnifies the logarithm's error, so that is carried in two parts.

// The sum `high + low`, where `low` is far smaller.
typedef struct {
    real high, low;
} Long;

// The logarithm of a number split at SQRT_HALF, with about six bits more than the type holds.
static Long long_log(Split parts) {
    real f = parts.fraction, half_f = f * 0.5f;
    bool estimates = REAL_BITS == 32 && __weft_has_specialfunctions();
    real s = estimates ? f * __weft_recipestimate((float)(half_f + 1)) : f / (half_f + 1), z = s * s;
    real division_rest = fused(-s, half_f, f - s);
    real tail = BY_TYPE(muladd(long_log_tail(z), z, TWELFTH) * z, fused(z, TWELFTH, long_log_tail(z) * (z * z)));

    real head = muladd(parts.exponent, LN2_1, s), high = muladd(s, tail, head);
    real low = muladd(parts.exponent, LN2_1, -head) + s + fused(s, tail, head - high);
    return (Long){high, muladd(parts.exponent, LN2_2, muladd(division_rest, long_log_slope(s), low))};
}

static Long long_log_of_magnitude(real x) { return long_log(split(fabs(x), SQRT_HALF)); }

// One degree better than `exp` needs, so that a power which the type can hold nearly always comes out exactly.
static real close_exp_near_zero(real r) { return HORNER2(r, 1, 1, expm1_tail(r)); }

// `e^(y * logarithm.high + rest)`. Where the product is 0 times infinity the result is NaN, as powr wants.
static real exp_of_product(real y, Long logarithm, real rest) {
    Exponent e = nearest_exponent(y * logarithm.high, LOG2_E);
    real r = fused(y, logarithm.high, e.n * -LN2_1) + muladd(e.n, -LN2_2, rest);
    return scaled(close_exp_near_zero(r), e);
}

static real power_of_magnitude(real x, real y) {
    Long logarithm = long_log_of_magnitude(x);
    return exp_of_product(y, logarithm, y * logarithm.low);
}

// The same, for an exponent that needs two parts.
static real long_power_of_magnitude(real x, Long y) {
    Long logarithm = long_log_of_magnitude(x);
    return exp_of_product(y.high, logarithm, muladd(y.low, logarithm.high, y.high * logarithm.low));
}

static bool is_odd(real y) { return (trunc(y) == y) & (trunc(y * 0.5f) != y * 0.5f); }

// Below this size, a whole exponent costs less than an ulp for each factor.
#define FEW_FACTORS 16

// x^n as a product, unless that leaves the normal range before it is inverted. Most exponents in programs are small,
// whole and constant, and then nothing but the multiplications is left.
static bool multiply_out(real x, int n, real *result) {
    uint count = __weft_abs(n);
    real square = x * x, fourth = square * square, product = count & 1 ? x : ONE;
    product = count & 2 ? product * square : product;
    product = count & 4 ? product * fourth : product;
    product = count & 8 ? product * (fourth * fourth) : product;
    *result = product;
    if (n >= 0) return true;
    *result = 1 / product;
    return !is_abnormal(product);
}

static bool is_small_integer(real y) { return (trunc(y) == y) & (fabs(y) < FEW_FACTORS); }

ELEMENTWISE real pow(real x, real y) {
    real result;
    if (is_small_integer(y) && multiply_out(x, (int)y, &result)) return result;
    result = power_of_magnitude(x, y);
    if (RARE(has_sign(x) | (result != result))) {
        result = (y == 0) | (x == 1) | ((x == -1) & (fabs(y) == INFINITE)) ? ONE : result;
        result = is_odd(y) ? copysign(result, x) : result;
        result = (x < 0) & (x > -INFINITE) & (trunc(y) != y) ? NOT_A_NUMBER : result;
    }
    return result;
}

ELEMENTWISE real powr(real x, real y) { return x < 0 ? NOT_A_NUMBER : power_of_magnitude(x, y); }

static Long long_integer(int n) {
    real high = n;
    return (Long){high, BY_TYPE((real)(n & ~255) - high + (real)(n & 255), ZERO)};
}

static real signed_if_odd(real magnitude, real x, int n) {
    return as_real(as_word(magnitude) | (as_word(x) & (word)n << (REAL_BITS - 1)));
}

ELEMENTWISE real pown(real x, int n) {
    real result;
    if (RARE(!multiply_out(x, n, &result) | ((uint)__weft_abs(n) >= FEW_FACTORS)))
        result = signed_if_odd(long_power_of_magnitude(x, long_integer(n)), x, n);
    return result;
}

ELEMENTWISE real rootn(real x, int n) {
    // Where n is too large to convert exactly, the root is too near 1 for that to show.
    real inverse = 1 / (real)n;
    real result = long_power_of_magnitude(x, (Long){inverse, fused(-inverse, n, 1) * inverse});
    return (n == 0) | ((x < 0) & ((n & 1) == 0)) ? NOT_A_NUMBER : signed_if_odd(result, x, n);
}
