// The common functions.

#ifndef T

#include "types.h"

#define BODY "common.cl"
#include "each_float.h"

#else

// Unlike fmin and fmax these need not care for NaNs, so each is one instruction everywhere.
ELEMENTWISE T min(T x, OR_SCALAR T y) { return y < x ? y : x; }
ELEMENTWISE T max(T x, OR_SCALAR T y) { return x < y ? y : x; }

// The bounds come first because only the first operand is tested for a NaN, and they are mostly constants.
ELEMENTWISE T clamp(T x, OR_SCALAR T low, OR_SCALAR T high) { return __weft_fmin(high, __weft_fmax(low, x)); }

ELEMENTWISE T degrees(T angle) { return angle * (T)(180 / M_PI); }
ELEMENTWISE T radians(T angle) { return angle * (T)(M_PI / 180); }

ELEMENTWISE T mix(T x, T y, OR_SCALAR T share) { return __weft_muladd(y - x, share, x); }
ELEMENTWISE T step(OR_SCALAR T edge, T x) { return x < edge ? (T)0 : (T)1; }

ELEMENTWISE T smoothstep(OR_SCALAR T start, OR_SCALAR T end, T x) {
    T t = clamp((x - start) / (end - start), (T)0, (T)1);
    return t * t * __weft_muladd(t, (T)-2, (T)3);
}

ELEMENTWISE T sign(T x) {
    T signed_unit = __weft_copysign(x == 0 ? (T)0 : (T)1, x);
    return x == x ? signed_unit : (T)0;
}

#endif
