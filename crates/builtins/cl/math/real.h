// The type that the functions are written for, and the small steps that they share.
//
// The functions run across vector lanes, so their common path has selects and no branches. What it cannot do for free
// stands under `if (RARE(...))`, which is skipped unless some lane needs it.

#if REAL_BITS == 32
typedef float real;
typedef uint word;
typedef int signed_word;
#define as_real as_float
#define as_word as_uint
#define BY_TYPE(for_float, for_double) (for_float)
#else
typedef double real;
typedef ulong word;
typedef long signed_word;
#define as_real as_double
#define as_word as_ulong
#define BY_TYPE(for_float, for_double) (for_double)
#endif

#define FRACTION_BITS BY_TYPE(23, 52)
#define BIAS BY_TYPE(127, 1023)
#define SIGN_MASK ((word)1 << (REAL_BITS - 1))
#define FRACTION_MASK (((word)1 << FRACTION_BITS) - 1)
#define SMALLEST_NORMAL BY_TYPE(0x1p-126f, 0x1p-1022)
#define ONE ((real)1)
#define ZERO ((real)0)
#define INFINITE ((real)INFINITY)
#define NOT_A_NUMBER ((real)NAN)

// Adding this to a small number rounds it to an integer, which then stands in the lowest bits of the sum.
#define ROUNDER BY_TYPE(0x1.8p23f, 0x1.8p52)

#define RARE(condition) __builtin_expect(condition, 0)

// For steps that are accurate enough whether or not the product is rounded.
static real muladd(real a, real b, real c) { return __weft_muladd(a, b, c); }

// For steps that need the whole product. Without the instruction this is much quicker than `fma`, but may round the
// last bit differently.
static real fused(real a, real b, real c) {
    if (__weft_has_fusedmuladd()) return __weft_fma(a, b, c);
#if REAL_BITS == 32
    return (float)((double)a * b + c);
#else
    real a_high = as_real(as_word(a) >> 27 << 27), a_low = a - a_high;
    real b_high = as_real(as_word(b) >> 27 << 27), b_low = b - b_high;
    real product = a * b, sum = product + c, c_taken = sum - product;
    real product_error = a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low;
    real error = (product - (sum - c_taken)) + (c - c_taken) + product_error;
    return __weft_fabs(error) > 0 ? sum + error : sum;
#endif
}

// The exponent must be that of a normal number.
static real power_of_two(int exponent) { return as_real((word)(exponent + BIAS) << FRACTION_BITS); }

// Unlike fmin, this keeps a NaN, and is one instruction.
static real at_most(real x, real limit) { return x > limit ? limit : x; }

// Whether `low <= x < high` fails, in one comparison. The bounds must be positive.
static bool outside(real x, real low, real high) { return as_word(x) - as_word(low) >= as_word(high) - as_word(low); }

static bool has_sign(real x) { return (signed_word)as_word(x) < 0; }

static real times_sign_of(real x, real y) { return as_real(as_word(x) ^ (as_word(y) & SIGN_MASK)); }

static real negated_if_odd(real x, word count) { return as_real(as_word(x) ^ count << (REAL_BITS - 1)); }
