"""Each math function's error bounds and its value in `long double`, with the specification's edge cases."""

import ctypes
import ctypes.util
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

Wide = np.longdouble
PI = 4 * np.arctan(Wide(1))
LIBM = ctypes.CDLL(ctypes.util.find_library("m"))


class RawWide(ctypes.c_longdouble):
    """ctypes rounds a plain `long double` result to a Python float, but leaves a subclass alone."""


def from_libm(name):
    function = getattr(LIBM, f"{name}l")
    function.restype = RawWide

    def call(*arrays):
        results = (function(*map(ctypes.c_longdouble, row)) for row in zip(*(a.tolist() for a in arrays), strict=True))
        return np.frombuffer(b"".join(map(bytes, results)), Wide)

    return call


def sinpi(x):
    n = np.rint(abs(x))
    return (np.sin((abs(x) - n) * PI) * (1 - 2 * (n % 2)) + 0) * np.copysign(1, x)


def cospi(x):
    return np.sin((0.5 - abs(x - 2 * np.rint(x / 2))) * PI)


def powr(x, y):
    undefined = (x < 0) | np.isnan(y * np.log(abs(x)))
    return np.where(undefined, np.nan, abs(x) ** y)


def rootn(x, n):
    root = abs(x) ** (1 / n)
    return np.where(n % 2 == 1, np.copysign(root, x), np.where((x < 0) | (n == 0), np.nan, root))


def fract(x):
    return np.where((x == 0) | np.isinf(x), np.copysign(0, x), x - np.floor(x))


def ilogb(x):
    return np.where(x == 0, -(2**31), np.where(np.isfinite(x), np.frexp(x)[1] - 1, 2**31 - 1))


def gamma_sign(x):
    return np.where(x <= 0, np.nan_to_num(np.sign(sinpi(x))), 1)


def quotient_bits(xs, ys):
    def bits(x, y):
        if not np.isfinite(x) or not np.isfinite(y) or y == 0:
            return 0
        quotient = round(Fraction(float(x)) / Fraction(float(y)))
        return abs(quotient) % 128 * (1 if quotient > 0 else -1)

    return np.array([bits(x, y) for x, y in zip(xs, ys, strict=True)])


@dataclass(frozen=True)
class Function:
    # In x, y and z of the type under test, the int n, and the variables `part` and `count` for second results.
    call: str
    # Takes the inputs that the call names, in the order x, y, z, n.
    reference: Callable
    # For float and double. 0 means correctly rounded.
    ulps: float = 0
    half_ulps: float = 0
    # Where a third of the inputs fall. The others are of all sizes.
    span: tuple[float, float] = (-4, 4)
    gives_int: bool = False


UNIT, POSITIVE, ANGLES, EXPONENTS = (-1, 1), (0, 4), (-70_000, 70_000), (-110, 110)
FUNCTIONS = [
    Function("acos(x)", np.arccos, 4, 2, UNIT),
    Function("acosh(x)", np.arccosh, 4, 2, (1, 2)),
    Function("acospi(x)", lambda x: np.arccos(x) / PI, 5, 2, UNIT),
    Function("asin(x)", np.arcsin, 4, 2, UNIT),
    Function("asinh(x)", np.arcsinh, 4, 2),
    Function("asinpi(x)", lambda x: np.arcsin(x) / PI, 5, 2, UNIT),
    Function("atan(x)", np.arctan, 5, 2),
    Function("atan2(x, y)", np.arctan2, 6, 2),
    Function("atan2pi(x, y)", lambda x, y: np.arctan2(x, y) / PI, 6, 2),
    Function("atanh(x)", np.arctanh, 5, 2, UNIT),
    Function("atanpi(x)", lambda x: np.arctan(x) / PI, 5, 2),
    Function("cbrt(x)", np.cbrt, 2, 2),
    Function("ceil(x)", np.ceil),
    Function("copysign(x, y)", np.copysign),
    Function("cos(x)", np.cos, 4, 2, ANGLES),
    Function("cosh(x)", np.cosh, 4, 2, EXPONENTS),
    Function("cospi(x)", cospi, 4, 2),
    Function("erf(x)", from_libm("erf"), 16, 4, (-6, 6)),
    Function("erfc(x)", from_libm("erfc"), 16, 4, (-4, 28)),
    Function("exp(x)", np.exp, 3, 2, EXPONENTS),
    Function("exp2(x)", np.exp2, 3, 2, (-160, 160)),
    Function("exp10(x)", from_libm("exp10"), 3, 2, (-50, 50)),
    Function("expm1(x)", np.expm1, 3, 2),
    Function("fabs(x)", np.fabs),
    Function("fdim(x, y)", lambda x, y: np.where(x <= y, 0, x - y)),
    Function("floor(x)", np.floor),
    Function("fma(x, y, z)", from_libm("fma")),
    # Adding zero hides which of two zeros was chosen, which is left open.
    Function("fmax(x, y) + 0", lambda x, y: np.fmax(x, y) + 0),
    Function("fmin(x, y) + 0", lambda x, y: np.fmin(x, y) + 0),
    Function("fmod(x, y)", np.fmod),
    Function("fract(x, &part)", fract, 1, 1),
    Function("fract(x, &part) < 1", lambda x: x == x, gives_int=True),
    Function("fract(x, &part), part", np.floor),
    Function("frexp(x, &count)", lambda x: np.frexp(x)[0]),
    Function("frexp(x, &count), count", lambda x: np.where(np.isfinite(x), np.frexp(x)[1], 0), gives_int=True),
    Function("hypot(x, y)", np.hypot, 4, 2),
    Function("ilogb(x)", ilogb, gives_int=True),
    Function("ldexp(x, n)", lambda x, n: np.ldexp(x, n.astype(np.int32))),
    # The specification sets no bound for lgamma. This is ours, for positive arguments.
    Function("lgamma(fabs(x))", lambda x: from_libm("lgamma")(abs(x)), 16, 2, (0, 9)),
    Function("lgamma_r(x, &count), count", gamma_sign, gives_int=True),
    Function("log(x)", np.log, 3, 2, POSITIVE),
    Function("log2(x)", np.log2, 3, 2, POSITIVE),
    Function("log10(x)", np.log10, 3, 2, (0.7, 0.8)),
    Function("log1p(x)", np.log1p, 2, 2, UNIT),
    Function("logb(x)", from_libm("logb")),
    Function("maxmag(x, y) + 0", lambda x, y: from_libm("fmaxmag")(x, y) + 0),
    Function("minmag(x, y) + 0", lambda x, y: from_libm("fminmag")(x, y) + 0),
    Function("modf(x, &part)", lambda x: np.modf(x)[0]),
    Function("modf(x, &part), part", np.trunc),
    Function("pow(x, y)", np.power, 16, 4, (0, 30)),
    Function("pown(x, n)", np.power, 16, 4),
    Function("powr(x, y)", powr, 16, 4, (0, 30)),
    Function("remainder(x, y)", from_libm("remainder")),
    Function("remquo(x, y, &count)", from_libm("remainder")),
    Function("remquo(x, y, &count), count", quotient_bits, gives_int=True),
    Function("rint(x)", np.rint),
    Function("rootn(x, n)", rootn, 16, 4),
    Function("round(x)", from_libm("round")),
    Function("rsqrt(x)", lambda x: 1 / np.sqrt(x), 2, 1, POSITIVE),
    Function("sin(x)", np.sin, 4, 2, ANGLES),
    Function("sincos(x, &part)", np.sin, 4, 2, ANGLES),
    Function("sincos(x, &part), part", np.cos, 4, 2, ANGLES),
    Function("sinh(x)", np.sinh, 4, 2, EXPONENTS),
    Function("sinpi(x)", sinpi, 4, 2),
    Function("sqrt(x)", np.sqrt, span=POSITIVE),
    Function("tan(x)", np.tan, 5, 2.5, ANGLES),
    Function("tanh(x)", np.tanh, 5, 2),
    Function("tanpi(x)", lambda x: sinpi(x) / cospi(x), 6, 2),
    Function("tgamma(x)", from_libm("tgamma"), 16, 4, (-45, 40)),
    Function("trunc(x)", np.trunc),
]

# These have `half_` and `native_` forms, which need only work on normal numbers within the span.
QUICK_FUNCTIONS = [
    Function("cos(x)", np.cos),
    Function("divide(x, y)", np.divide),
    Function("exp(x)", np.exp, span=(-20, 20)),
    Function("exp2(x)", np.exp2, span=(-20, 20)),
    Function("exp10(x)", from_libm("exp10"), span=(-8, 8)),
    Function("log(x)", np.log, span=POSITIVE),
    Function("log2(x)", np.log2, span=POSITIVE),
    Function("log10(x)", np.log10, span=POSITIVE),
    Function("powr(x, y)", powr, span=POSITIVE),
    Function("recip(x)", np.reciprocal),
    Function("rsqrt(x)", lambda x: 1 / np.sqrt(x), span=POSITIVE),
    Function("sin(x)", np.sin),
    Function("sqrt(x)", np.sqrt, span=POSITIVE),
    Function("tan(x)", np.tan, span=(-1.5, 1.5)),
]
