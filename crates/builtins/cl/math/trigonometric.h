// Sine, cosine and tangent. Each takes whole periods off its argument and evaluates a polynomial on the rest.

// Below this size, three pieces of pi leave an accurate rest however near the angle is to a multiple.
#define HUGE_ANGLE BY_TYPE(0x1p20f, 0x1p40)

// The angle `count * step + rest`, for a step of pi or pi/2. Only the lowest two bits of the count mean anything.
typedef struct {
    word count;
    real rest;
} Angle;

static word two_over_pi_bits(int first) {
    int index = first / REAL_BITS, skip = first % REAL_BITS;
    return TWO_OVER_PI[index] << skip | TWO_OVER_PI[index + 1] >> 1 >> (REAL_BITS - 1 - skip);
}

// Quarter turns of a huge angle, by Payne and Hanek's method: the integer mantissa is multiplied by three words of
// 2/pi, leaving out those before them, which only add whole turns.
static NOINLINE Angle huge_quarter_turns(real x) {
    word mantissa = (as_word(x) & FRACTION_MASK) + FRACTION_MASK + 1;
    int first = __weft_smax(exponent_field(x) - FRACTION_BITS - 2 + REAL_BITS, 0);
    word upper = two_over_pi_bits(first), middle = two_over_pi_bits(first + REAL_BITS);
    word carried = __weft_umulhi(mantissa, two_over_pi_bits(first + 2 * REAL_BITS));
    word low = mantissa * middle + carried;
    word high = mantissa * upper + __weft_umulhi(mantissa, middle) + (low < carried);

    // Both words become signed, so that a small rest is never the difference of two large parts.
    high += low >> (REAL_BITS - 1);
    word count = (high + (SIGN_MASK >> 2)) >> (REAL_BITS - 2);
    signed_word units = high - (count << (REAL_BITS - 2));
    real head = units, tail = muladd((signed_word)low, power_of_two(-REAL_BITS), units - (signed_word)head);
    real rest = fused(head, PI_1, muladd(head, PI_2, tail * PI)) * power_of_two(1 - REAL_BITS);
    return (Angle){x < 0 ? -count : count, times_sign_of(rest, x) + (x - x)};
}

static real less_pi_times(real x, real n, real part) {
    return fused(n, -PI_3 * part, fused(n, -PI_2 * part, fused(n, -PI_1 * part, x)));
}

// Half turns of x, or of x + pi/2 for a cosine.
static Angle half_turns(real x, bool cosine) {
    real sum = cosine ? fused(x, INVERSE_PI, 0.5f) + ROUNDER : fused(x, INVERSE_PI, ROUNDER);
    return (Angle){as_word(sum), less_pi_times(x, cosine ? sum - ROUNDER - 0.5f : sum - ROUNDER, 1)};
}

// `r + r^3 tail`. Adding zero makes the inner product positive when r is a zero, which keeps that zero's sign.
static real odd_series(real r, real tail) { return muladd(r, muladd(r * r, tail, 0), r); }

// Rounding can take a sine just past 1, which its error bound allows but a following acos or sqrt does not survive.
static real within_one(real x) { return at_most(x < -1 ? -ONE : x, 1); }

static real wide_sine(Angle angle) {
    return within_one(odd_series(negated_if_odd(angle.rest, angle.count), wide_sin_tail(angle.rest * angle.rest)));
}

static real sine_or_cosine(real x, bool cosine) {
    Angle angle = half_turns(x, cosine);
    if (RARE(fabs(x) >= HUGE_ANGLE)) {
        angle = huge_quarter_turns(x);
        word quarters = angle.count + cosine;
        angle.count = (quarters + (angle.rest > 0)) >> 1;
        angle.rest = quarters & 1 ? angle.rest - copysign(PI / 2, angle.rest) : angle.rest;
    }
    return wide_sine(angle);
}

ELEMENTWISE real sin(real x) { return sine_or_cosine(x, false); }
ELEMENTWISE real cos(real x) { return sine_or_cosine(x, true); }

static Angle quarter_turns(real x) {
    real sum = fused(x, 2 * INVERSE_PI, ROUNDER);
    Angle angle = {as_word(sum), less_pi_times(x, sum - ROUNDER, 0.5f)};
    if (RARE(fabs(x) >= HUGE_ANGLE)) angle = huge_quarter_turns(x);
    return angle;
}

ELEMENTWISE real sincos(real x, real *cosine) {
    Angle angle = quarter_turns(x);
    real z = angle.rest * angle.rest, s = odd_series(angle.rest, sin_tail(z)), c = muladd(cos_tail(z), z, 1);
    *cosine = negated_if_odd(angle.count & 1 ? -s : c, angle.count >> 1);
    return negated_if_odd(angle.count & 1 ? c : s, angle.count >> 1);
}

// A ratio of polynomials is short for the tangent, and turning it over gives the cotangent with the same division.
static real tangent(Angle angle) {
    real z = angle.rest * angle.rest, rise = angle.rest * tan_factor_numerator(z), run = tan_factor_denominator(z);
    return (angle.count & 1 ? run : rise) / (angle.count & 1 ? -rise : run);
}

ELEMENTWISE real tan(real x) { return tangent(quarter_turns(x)); }

// sin(pi r) for |r| <= 1/2. Any zero comes out positive. Only rounded products take it past 1.
static real sinpi_near_zero(real r) {
    real sine = muladd(r, sinpi_factor(r * r), 0);
    return __weft_has_fusedmuladd() ? sine : within_one(sine);
}

// The r in [-1/2, 1/2] with sin(pi r) = sin(pi x). `offset` brings the parity of x down to the lowest bit.
static real sinpi_rest(real x, real offset) {
    real n = rint(x);
    return negated_if_odd(x - n, as_word(n + offset));
}

static real cos_of_turns(real turns) { return sinpi_near_zero(muladd(fabs(turns - rint(turns)), -2, 0.5f)); }

// Where x is too large for the offset, it is whole and the rest is zero.
ELEMENTWISE real sinpi(real x) {
    return times_sign_of(sinpi_near_zero(sinpi_rest(fabs(x), power_of_two(FRACTION_BITS))), x);
}

ELEMENTWISE real cospi(real x) { return cos_of_turns(x * 0.5f); }
ELEMENTWISE real tanpi(real x) { return sinpi(x) / cospi(x); }
