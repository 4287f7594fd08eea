// The math functions for half, computed in float. That has more than twice the bits, so a result that is exact or
// correctly rounded there is still so after the second rounding. fma is the exception.

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define UNARY(name) \
    ELEMENTWISE half name(half x) { return (half)name((float)x); }
#define BINARY(name) \
    ELEMENTWISE half name(half x, half y) { return (half)name((float)x, (float)y); }
#define WITH_INT(name, parameter) \
    ELEMENTWISE half name(half x, parameter n) { return (half)name((float)x, n); }
#define TWO_RESULTS(name)                             \
    ELEMENTWISE half name(half x, half *second) {     \
        float wide;                                   \
        half first = (half)name((float)x, &wide);     \
        *second = (half)wide;                         \
        return first;                                 \
    }

UNARY(acos) UNARY(acosh) UNARY(acospi) UNARY(asin) UNARY(asinh) UNARY(asinpi) UNARY(atan) UNARY(atanh) UNARY(atanpi)
UNARY(cos) UNARY(cosh) UNARY(cospi) UNARY(sin) UNARY(sinh) UNARY(sinpi) UNARY(tan) UNARY(tanh) UNARY(tanpi)
UNARY(exp) UNARY(exp2) UNARY(exp10) UNARY(expm1) UNARY(log) UNARY(log2) UNARY(log10) UNARY(log1p) UNARY(logb)
UNARY(cbrt) UNARY(rsqrt) UNARY(sqrt) UNARY(erf) UNARY(erfc) UNARY(lgamma) UNARY(tgamma)
UNARY(ceil) UNARY(floor) UNARY(rint) UNARY(round) UNARY(trunc)
BINARY(atan2) BINARY(atan2pi) BINARY(hypot) BINARY(pow) BINARY(powr)
BINARY(fdim) BINARY(fmod) BINARY(remainder) BINARY(maxmag) BINARY(minmag)
WITH_INT(pown, int) WITH_INT(rootn, int) WITH_INT(ldexp, OR_SCALAR int) WITH_INT(frexp, int *) WITH_INT(lgamma_r, int *)
TWO_RESULTS(modf) TWO_RESULTS(sincos)

ELEMENTWISE half fabs(half x) { return as_half((ushort)(as_ushort(x) & 0x7fff)); }
ELEMENTWISE half copysign(half x, half y) { return as_half((ushort)(as_ushort(fabs(x)) | (as_ushort(y) & 0x8000))); }
ELEMENTWISE half nan(ushort code) { return as_half((ushort)(0x7e00 | (code & 0x1ff))); }
ELEMENTWISE half fmin(half x, OR_SCALAR half y) { return (half)fmin((float)x, (float)y); }
ELEMENTWISE half fmax(half x, OR_SCALAR half y) { return (half)fmax((float)x, (float)y); }
ELEMENTWISE half mad(half a, half b, half c) { return (half)mad((float)a, (float)b, (float)c); }
ELEMENTWISE half remquo(half x, half y, int *quotient) { return (half)remquo((float)x, (float)y, quotient); }
ELEMENTWISE int ilogb(half x) { return ilogb((float)x); }

ELEMENTWISE half fract(half x, half *whole) {
    float below, part = fract((float)x, &below);
    *whole = (half)below;
    return (half)(part > 0x1.ffcp-1f ? 0x1.ffcp-1f : part);
}

ELEMENTWISE half nextafter(half x, half y) {
    float from = x, to = y;
    ushort step = (from < to) == (from > 0) ? 1 : -1;
    half next = from == 0 ? copysign(as_half((ushort)1), y) : as_half((ushort)(as_ushort(x) + step));
    return (from < to) | (from > to) ? next : from == to ? y : (half)(from + to);
}

// The product is exact in float. An inexact sum is rounded to odd, so that it cannot pass for a tie afterwards.
ELEMENTWISE half fma(half a, half b, half c) {
    float product = (float)a * (float)b, addend = c;
    float sum = product + addend, taken = sum - product;
    float error = (product - (sum - taken)) + (addend - taken);
    uint towards_zero = as_uint(sum) - ((as_uint(sum) ^ as_uint(error)) >> 31);
    return (half)(fabs(error) > 0 ? as_float(towards_zero | 1) : sum);
}
