// The convert_ functions. T is the type converted to, and S the type converted from.

#ifndef T

#include "types.h"

#define CONVERT(type, suffix) JOIN(convert_, JOIN(type, suffix))

// To a whole number, by the suffix of a conversion to an integer. The cast that follows cuts towards zero by itself.
#define WHOLE(x) (x)
#define WHOLE_rtz(x) (x)
#define WHOLE_rte(x) __weft_rint(x)
#define WHOLE_rtp(x) __weft_ceil(x)
#define WHOLE_rtn(x) __weft_floor(x)

// The float type that a value is worked on in: CPUs have no arithmetic on halves.
#define WORKING_half float
#define WORKING_float float
#define WORKING_double double

// The lowest power of two that the integer type cannot hold. It is exact as a float, unlike the highest value.
#define PAST_HIGHEST(type, real) ((real)(HIGHEST(type) / 2 + 1) * 2)

#define INTEGER_FROM_INTEGER(rounding, S) \
    ELEMENTWISE T CONVERT(T, rounding)(S x) { return x; } \
    ELEMENTWISE T CONVERT(T, _sat##rounding)(S x) { return JOIN(saturated_, T)(x); }

#define INTEGER_FROM_INTEGERS(S, ...) \
    static T JOIN(saturated_, T)(S x) { \
        if ((long)LOWEST(S) < (long)LOWEST(T)) x = max(x, (S)LOWEST(T)); \
        if ((ulong)HIGHEST(S) > (ulong)HIGHEST(T)) x = min(x, (S)HIGHEST(T)); \
        return x; \
    } \
    EACH_ROUNDING(INTEGER_FROM_INTEGER, S)

// Out of range the result is ours to define. Narrow types wrap as if through int, which programs count on.
#define INTEGER_FROM_FLOAT(rounding, S) \
    ELEMENTWISE T CONVERT(T, rounding)(S x) { \
        WORKING_##S whole = WHOLE##rounding((WORKING_##S)x); \
        return sizeof(T) < sizeof(int) ? (T)(int)whole : (T)whole; \
    } \
    ELEMENTWISE T CONVERT(T, _sat##rounding)(S x) { return JOIN(saturated_, T)(WHOLE##rounding((WORKING_##S)x)); }

#define INTEGER_FROM_FLOATS(S, ...) EACH_ROUNDING(INTEGER_FROM_FLOAT, S)

// Both bounds are exact in S if it is the wider type; otherwise only the lower one is.
#define SATURATED_FROM_FLOAT(S) \
    static T JOIN(saturated_, T)(S x) { \
        if (IS_SIGNED(T)) x = x == x ? x : 0; \
        if (sizeof(T) < sizeof(S)) return CONVERT(T, )(clamp(x, (S)LOWEST(T), (S)HIGHEST(T))); \
        T within = __weft_fmax((S)LOWEST(T), x); \
        return x >= PAST_HIGHEST(T, S) ? HIGHEST(T) : within; \
    }

// A directed rounding starts from the nearest value, and steps to its neighbour if that lies on the wrong side.
// Each macro takes whether the nearest value is above the true one, below it, and further from zero.
#define STEPPED(nearest, above, below, further) nearest
#define STEPPED_rte(nearest, above, below, further) nearest
#define STEPPED_rtz(nearest, above, below, further) NEIGHBOUR(nearest, further, -1)
#define STEPPED_rtp(nearest, above, below, further) NEIGHBOUR(nearest, below, UPWARDS(nearest))
#define STEPPED_rtn(nearest, above, below, further) NEIGHBOUR(nearest, above, -UPWARDS(nearest))

#define UPWARDS(x) (AS(SIGNED(T), x) >> (BITS(T) - 1) | 1)
#define NEIGHBOUR(x, wanted, step) ((wanted) ? AS(T, (UNSIGNED(T))(AS(UNSIGNED(T), x) + step)) : x)

#define FLOAT_FROM_FLOAT(rounding, S) \
    ELEMENTWISE T CONVERT(T, rounding)(S x) { \
        T nearest = JOIN(nearest_, T)(x); \
        if (sizeof(T) >= sizeof(S)) return nearest; \
        S back = nearest; \
        return STEPPED##rounding(nearest, back > x, back < x, __weft_fabs(back) > __weft_fabs(x)); \
    }

#define FLOAT_FROM_FLOATS(S, ...) EACH_ROUNDING(FLOAT_FROM_FLOAT, S)

// Clearing the first bit that does not fit makes the nearest value the one below. That bit lies DIGITS under the highest
// one that differs from the sign.
#define DIGITS (sizeof(T) == sizeof(float) ? FLT_MANT_DIG : DBL_MANT_DIG)
#define SIGN_FILL(S, x) (IS_SIGNED(S) ? (x) >> (BITS(S) - 1) : 0)
#define FLOOR(S, x) (T)((x) & ~((x) >> DIGITS ^ SIGN_FILL(S, x)))
// The lowest signed value stays negative as its own magnitude or negation, and this mends that too.
#define WITH_SIGN_OF(S, x, real) __weft_copysign(real, AS(T, (UNSIGNED(T))((x) >> (BITS(S) - BITS(T)))))
#define NEGATED(S, x) (S)(0 - (UNSIGNED(S))x)

#define ROUNDED(S, x) (T)x
#define ROUNDED_rte(S, x) (T)x
#define ROUNDED_rtn(S, x) FLOOR(S, x)
#define ROUNDED_rtz(S, x) \
    IS_SIGNED(S) ? WITH_SIGN_OF(S, x, (T)(S)(abs(x) & ~(abs(x) >> DIGITS))) : FLOOR(S, x)
#define ROUNDED_rtp(S, x) \
    IS_SIGNED(S) ? WITH_SIGN_OF(S, x, FLOOR(S, NEGATED(S, x))) : NEIGHBOUR(FLOOR(S, x), (S)FLOOR(S, x) != x, 1)

#define FLOAT_FROM_INTEGER(rounding, S) \
    ELEMENTWISE T CONVERT(T, rounding)(S x) { return BITS(S) < DIGITS ? (T)x : ROUNDED##rounding(S, x); }

// An integer that float would round is far beyond the range of half, so nothing is rounded twice.
#define HALF_FROM_INTEGER(rounding, S) \
    ELEMENTWISE half convert_half##rounding(S x) { return convert_half##rounding((float)x); }

#define FLOAT_FROM_INTEGERS(S, FROM_INTEGER) EACH_ROUNDING(FROM_INTEGER, S)

static double nearest_double(double x) { return x; }
static double nearest_double(float x) { return x; }
static double nearest_double(half x) { return (float)x; }
static float nearest_float(double x) { return x; }
static float nearest_float(float x) { return x; }
static float nearest_float(half x) { return x; }
static half nearest_half(float x) { return x; }
static half nearest_half(half x) { return x; }

// Few targets convert directly. A float that is cut short, and made odd if that lost anything, rounds as x does.
static half nearest_half(double x) {
    float cut = convert_float_rtz(x);
    return as_float(as_uint(cut) | (cut != x));
}

#define BODY "convert.cl"
#include "each_integer.h"
#include "each_float.h"

#elif !IS_FLOAT(T)

SATURATED_FROM_FLOAT(float)
SATURATED_FROM_FLOAT(double)
EACH_INTEGER(INTEGER_FROM_INTEGERS, )
EACH_FLOAT(INTEGER_FROM_FLOATS, )

#else

EACH_FLOAT(FLOAT_FROM_FLOATS, )
#if IS(T, half)
EACH_INTEGER(FLOAT_FROM_INTEGERS, HALF_FROM_INTEGER)
#else
EACH_INTEGER(FLOAT_FROM_INTEGERS, FLOAT_FROM_INTEGER)
#endif

#endif
