// Exact remainders. While the quotient fits the precision, one division and one fused step give them.

#define QUOTIENT_BITS (FRACTION_BITS - 1)
#define REMQUO_BITS 7

typedef struct {
    real quotient, rest;
} Division;

// Divides magnitudes, given their rounded ratio, which may have reached the next integer.
static Division divide_with(real a, real b, real ratio) {
    real quotient = trunc(ratio);
    real rest = quotient == 0 ? a : BY_TYPE(fused(-quotient, b, a), fma(-quotient, b, a));
    return (Division){rest < 0 ? quotient - 1 : quotient, rest < 0 ? rest + b : rest};
}

// Takes multiples of `b` off `a` until their quotient is small, leaving the bits that remquo reports as they are.
static NOINLINE real shrink_dividend(real a, real b) {
    if (!((a < INFINITE) & (b > 0))) return NOT_A_NUMBER;
    int b_exponent = ilogb(b);
    while (a >= b * power_of_two(QUOTIENT_BITS)) {
        real step = ldexp(b, __weft_smax(ilogb(a) - b_exponent - (QUOTIENT_BITS - 1), REMQUO_BITS));
        a = divide_with(a, step, a / step).rest;
    }
    return a;
}

static Division divide_down(real a, real b) {
    real ratio = a / b;
    if (RARE(!(ratio < power_of_two(QUOTIENT_BITS)))) {
        a = shrink_dividend(a, b);
        ratio = a / b;
    }
    return divide_with(a, b, ratio);
}

ELEMENTWISE real fmod(real x, real y) { return copysign(divide_down(fabs(x), fabs(y)).rest, x); }

ELEMENTWISE real remquo(real x, real y, int *quotient) {
    Division down = divide_down(fabs(x), fabs(y));
    word count = as_word(down.quotient + ROUNDER);
    real gap = fabs(y) - down.rest;
    bool up = (down.rest > gap) | ((down.rest == gap) & ((count & 1) != 0));
    int low_bits = gap != gap ? 0 : (int)(up ? count + 1 : count) & ((1 << REMQUO_BITS) - 1);
    *quotient = has_sign(times_sign_of(x, y)) ? -low_bits : low_bits;
    return times_sign_of(up ? -gap : down.rest, x);
}

ELEMENTWISE real remainder(real x, real y) {
    int quotient;
    return remquo(x, y, &quotient);
}
