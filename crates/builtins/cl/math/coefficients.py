#!/usr/bin/env python3
"""Derive the math library's constants and minimax approximations, and write them to coefficients.h. Needs mpmath."""

from __future__ import annotations

import textwrap
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import TypeVar

from mpmath import mp, mpf

mp.dps = 80
T = TypeVar("T")
Function = Callable[[mpf], mpf]
# The degree of a polynomial, or those of a numerator and a denominator.
Degree = int | tuple[int, int]

GRID_POINTS = 400
# Longer polynomials are evaluated as two interleaved chains, which halves their latency for one more product.
LONGEST_CHAIN = 9


@dataclass(frozen=True)
class Format:
    bits: int
    precision: int
    max_exponent: int
    suffix: str

    def pick(self, single: T, double: T) -> T:
        return single if self.bits == 32 else double

    def round(self, value: mpf) -> mpf:
        with mp.workprec(self.precision):
            return +value

    def literal(self, value: mpf) -> str:
        digits, exponent = float(self.round(value)).hex().split("p")
        return f"{digits.rstrip('0').rstrip('.')}p{exponent}{self.suffix}"


@dataclass(frozen=True)
class Fit:
    """Minimises `|approximation - target| * weight` from `low` to `high`. With no weight, the relative error."""

    name: str
    meaning: str
    degree: Degree | None
    low: mpf
    high: mpf
    target: Function
    weight: Function | None = None
    # For a wide range from zero: sample evenly in log(x + knee), so that the small end is resolved.
    knee: float | None = None
    # The constant term, where a result at zero must be exact.
    constant: int | None = None
    # Where the last coefficient takes up the whole error once the others are rounded, so that a sine peaks at 1.
    pin: mpf | None = None

    def grid(self) -> list[mpf]:
        shares = [(1 - mp.cospi((i + mpf(0.5)) / GRID_POINTS)) / 2 for i in range(GRID_POINTS)]
        if self.knee is None:
            return [self.low + (self.high - self.low) * share for share in shares]
        return [self.knee * ((mpf(self.high) / self.knee + 1) ** share - 1) for share in shares]


def horner(coefficients: Sequence[mpf], x: mpf) -> mpf:
    return mp.polyval(coefficients[::-1], x)


def alternating_peaks(errors: list[mpf], count: int) -> list[int]:
    runs = groupby(range(len(errors)), key=lambda i: errors[i] > 0)
    peaks = [max(run, key=lambda i: abs(errors[i])) for _, run in runs]
    while len(peaks) > count:
        peaks.pop(0 if abs(errors[peaks[0]]) < abs(errors[peaks[-1]]) else -1)
    return peaks


def remez(fit: Fit, above: int, below: int) -> tuple[list[mpf], list[mpf], mpf]:
    """The numerator, the denominator (whose constant term is 1) and the largest weighted error."""
    xs = fit.grid()
    ys = [fit.target(x) for x in xs]
    weights = [abs(fit.weight(x) if fit.weight else 1 / y) for x, y in zip(xs, ys, strict=True)]
    fixed = [] if fit.constant is None else [mpf(fit.constant)]
    free = above + 1 - len(fixed)
    count = free + below + 1
    nodes = [int((i + 0.6) * GRID_POINTS / count) for i in range(count)]
    denominator = [mpf(1)]
    for _ in range(40):
        # The levelled error multiplies the denominator; taking that from the last round keeps the system linear.
        rows = [
            [xs[i] ** k for k in range(len(fixed), above + 1)]
            + [-ys[i] * xs[i] ** k for k in range(1, below + 1)]
            + [(-1) ** row * horner(denominator, xs[i]) / weights[i] * (mp.sign(xs[i]) if fixed else 1)]
            for row, i in enumerate(nodes)
        ]
        *solution, level = mp.lu_solve(rows, [ys[i] - sum(fixed) for i in nodes])
        numerator, denominator = fixed + solution[:free], [mpf(1), *solution[free:]]
        errors = [
            (horner(numerator, x) / horner(denominator, x) - y) * weight * (mp.sign(x) if fixed else 1)
            for x, y, weight in zip(xs, ys, weights, strict=True)
        ]
        worst = max(map(abs, errors))
        if worst < abs(level) * 1.01:
            return numerator, denominator, worst
        peaks = alternating_peaks(errors, count)
        nodes = peaks if len(peaks) == count else nodes
    raise ArithmeticError(f"{fit.name} does not converge")


def odd_tail(name: str, function: Function, degree: int | None, limit: mpf, label: str) -> Fit:
    return Fit(
        name, f"{label}(r) = r + r^3 P(r^2)", degree, 0, limit**2,
        lambda z: (function(mp.sqrt(z)) / mp.sqrt(z) - 1) / z, lambda z: z * mp.sqrt(z) / function(mp.sqrt(z)),
    )  # fmt: skip


def even_tail(name: str, function: Function, degree: int, limit: mpf, label: str) -> Fit:
    return Fit(
        name, f"{label}(r) = 1 + r^2 P(r^2)", degree, 0, limit**2,
        lambda z: (function(mp.sqrt(z)) - 1) / z, lambda z: z / function(mp.sqrt(z)),
    )  # fmt: skip


def exponential(name: str, base: mpf, degree: int | None, label: str) -> Fit:
    limit = mpf(0.5001) / mp.log(base, 2)
    # Errors count in units in the last place, which are half as large below 1.
    return Fit(name, f"{label}^r", degree, -limit, limit, lambda r: base**r, lambda r: 2 if r < 0 else 1, constant=1)


def fits(form: Format) -> list[Fit]:
    pick = form.pick
    half_ln2, eighth_turn = mp.ln2 * 0.5001, mp.pi / 4
    # How far past its interval an angle may be left, because the multiple to take off was found with a rounded 1/pi.
    slack = pick(0.05, 0.001)
    pow_limit = 2 * (mp.sqrt(2) - 1) / (mp.sqrt(2) + 1)

    def log_of(s: mpf) -> mpf:
        return 2 * mp.atanh(s / 2)

    def rsqrt_tail(name: str, degree: int, limit: mpf) -> Fit:
        return Fit(name, "(1 - r)^(-1/2) = 1 + r P(r)", degree, -limit, limit, lambda r: ((1 - r) ** -0.5 - 1) / r, abs)

    def quick_log2(name: str, degree: int | None) -> Fit:
        return Fit(name, "log2(1 + f) = f P(f)", degree, -0.25, 0.5, lambda f: mp.log(1 + f, 2) / f)

    def stirling(x: mpf) -> mpf:
        return mp.loggamma(x) - (x - 0.5) * (mp.log(x) - 1)

    # fmt: off
    return [
        exponential("exp_near_zero", mp.e, pick(5, 10), "e"),
        exponential("exp2_near_zero", mpf(2), pick(5, 10), "2"),
        exponential("exp10_near_zero", mpf(10), pick(6, 10), "10"),
        exponential("rough_exp2_near_zero", mpf(2), pick(3, None), "2"),
        Fit("expm1_tail", "e^r - 1 = r + r^2 P(r)", pick(4, 9), -half_ln2, half_ln2,
            lambda r: (mp.expm1(r) - r) / r**2, lambda r: r**2 / mp.expm1(r)),
        odd_tail("sinh_tail", mp.sinh, pick(1, 4), half_ln2, "sinh"),
        even_tail("cosh_tail", mp.cosh, pick(2, 4), half_ln2, "cosh"),

        Fit("log_tail", "log(1 + f) = f + f^2 P(f)", pick(7, None), -0.25, 0.5,
            lambda f: (mp.log1p(f) - f) / f**2, lambda f: f**2 / mp.log1p(f)),
        Fit("log_ratio_tail", "log((1 + s) / (1 - s)) = 2 s + s^3 P(s^2)", pick(None, 6), 0, mpf(1) / 25,
            lambda z: (2 * mp.atanh(mp.sqrt(z)) / mp.sqrt(z) - 2) / z, lambda z: z / 2),
        quick_log2("quick_log2_factor", pick(6, None)),
        quick_log2("rough_log2_factor", pick(4, None)),
        Fit("long_log_tail", "log((2 + s) / (2 - s)) = s + s^3 TWELFTH + s^5 P(s^2)", pick(1, 6), 1e-4, pow_limit**2,
            lambda z: (log_of(mp.sqrt(z)) / mp.sqrt(z) - 1 - z * form.round(mpf(1) / 12)) / z**2, lambda z: z**2),
        Fit("long_log_slope", "2 / (2 + s)", pick(1, 2), -pow_limit, pow_limit, lambda s: 2 / (2 + s)),

        rsqrt_tail("fine_rsqrt_tail", pick(0, 2), mpf(2) ** -12.5),
        rsqrt_tail("coarse_rsqrt_tail", pick(1, 3), mpf(2) ** -10),
        Fit("inverse_cbrt_near_one", "(1 - r)^(-1/3)", pick(2, 4), -0.105, 0.105, lambda r: 1 / mp.cbrt(1 - r)),

        replace(odd_tail("wide_sin_tail", mp.sin, pick(3, 7), mp.pi / 2 + slack, "sin"), pin=mp.pi**2 / 4),
        odd_tail("rough_sin_tail", mp.sin, pick(1, None), mp.pi / 2 + 0.005, "sin"),
        odd_tail("sin_tail", mp.sin, pick(2, 5), eighth_turn + slack, "sin"),
        even_tail("cos_tail", mp.cos, pick(2, 5), eighth_turn + slack, "cos"),
        Fit("tan_factor", "tan(r) = r R(r^2)", pick((1, 2), (3, 3)), 0, (eighth_turn + slack) ** 2,
            lambda z: mp.tan(mp.sqrt(z)) / mp.sqrt(z), constant=1),
        Fit("sinpi_factor", "sin(pi r) = r P(r^2)", pick(4, 8), 0, 0.25, lambda z: mp.sinpi(mp.sqrt(z)) / mp.sqrt(z),
            pin=mpf(0.25)),
        odd_tail("asin_tail", mp.asin, pick(4, 11), mpf(0.5), "asin"),
        odd_tail("atan_tail", mp.atan, pick(3, 9), mp.tan(eighth_turn / 2) * 1.0001, "atan"),
        Fit("quick_atan_factor", "atan(t) = t P(t^2)", pick(6, None), 0, 1,
            lambda z: mp.atan(mp.sqrt(z)) / mp.sqrt(z), constant=1),

        Fit("erf_factor", "erf(x) = x R(x^2)", pick((5, 5), (12, 12)), 0, pick(4, 6) ** 2,
            lambda z: mp.erf(mp.sqrt(z)) / mp.sqrt(z), knee=8),
        Fit("erfc_factor", "erfc(x) = e^(-x^2) R(x)", pick((3, 4), (9, 10)), 0, pick(10.125, 27.5),
            lambda x: mp.erfc(x) * mp.exp(x * x), knee=1, constant=1),
        Fit("gamma_factor", "gamma(b) = b^(b - 1/2) e^-b R(b - 1)", pick((3, 3), (7, 7)), 0, pick(50, 200),
            lambda a: mp.exp(stirling(a + 1) + 0.5), knee=1),
        Fit("lgamma_factor", "lgamma(1 + t) = t (t - 1) R(t)", pick((3, 3), (7, 7)), 0, 3,
            lambda t: mp.loggamma(1 + t) / (t * (t - 1)), knee=1),
        Fit("lgamma_tail", "lgamma(x) = (x - 1/2) (log(x) - 1) + STIRLING + P(1 / x^2) / x", pick(1, 6), 0, 1 / mpf(16),
            lambda z: (stirling(1 / mp.sqrt(z)) - (mp.log(2 * mp.pi) - 1) / 2) / mp.sqrt(z), lambda z: mp.sqrt(z) / 2),
    ]
    # fmt: on


def pieces(name: str, value: mpf, widths: Sequence[int]) -> dict[str, mpf]:
    """Positive terms that add up to `value`, with so many bits each."""
    result = {}
    for index, width in enumerate(widths):
        unit = mpf(2) ** (mp.frexp(value)[1] - width)
        result[f"{name}_{index + 1}"] = piece = mp.floor(value / unit) * unit
        value -= piece
    return result


def constants(form: Format) -> dict[str, mpf]:
    # The first piece of a logarithm is short enough that its product with any exponent is exact.
    short = form.pick(15, 41), form.precision
    return {
        "PI": mp.pi,
        "INVERSE_PI": 1 / mp.pi,
        "TAN_PI_8": mp.tan(mp.pi / 8),
        "LN2": mp.ln2,
        "LOG2_E": 1 / mp.ln2,
        "LOG2_10": mp.log(10, 2),
        "LOG10_E": 1 / mp.ln10,
        "LOG10_2": mp.log10(2),
        "SQRT_HALF": mp.sqrt(0.5),
        "TWELFTH": mpf(1) / 12,
        "STIRLING": (mp.log(2 * mp.pi) - 1) / 2,
        **pieces("PI", +mp.pi, [form.precision] * 3),
        **pieces("LN2", +mp.ln2, short),
        **pieces("LOG10_2", mp.log10(2), short),
    }


def two_over_pi(form: Format) -> list[str]:
    """A word of zeros, then enough of the fraction for the largest exponent and a window of four words."""
    count = (form.max_exponent - form.precision + form.bits) // form.bits + 4
    with mp.workprec(form.bits * (count + 1)):
        words = [int(mp.ldexp(2 / mp.pi, form.bits * index)) % 2**form.bits for index in range(count)]
    return [f"0x{word:0{form.bits // 4}x}" for word in words]


def wrap(text: str) -> str:
    return textwrap.fill(text, 120, initial_indent="    ", subsequent_indent="        ", break_on_hyphens=False)


def polynomial(name: str, coefficients: list[mpf], form: Format) -> str:
    def chain(variable: str, terms: list[mpf]) -> str:
        return f"HORNER{len(terms) - 1}({variable}, {', '.join(map(form.literal, terms))})"

    value = chain("x", coefficients)
    if len(coefficients) > LONGEST_CHAIN:
        # The two largest terms come last, so that the result is rounded as in a single chain.
        rest = f"muladd({chain('x * x', coefficients[3::2])}, x, {chain('x * x', coefficients[2::2])})"
        value = f"HORNER2(x, {form.literal(coefficients[0])}, {form.literal(coefficients[1])}, {rest})"
    return f"static real {name}(real x) {{\n{wrap(f'return {value};')}\n}}"


def section(form: Format) -> Iterator[str]:
    for name, value in constants(form).items():
        yield f"#define {name} {form.literal(value)}"
    yield f"\nstatic constant word TWO_OVER_PI[] = {{\n{wrap(', '.join(two_over_pi(form)))}\n}};"
    for fit in fits(form):
        if fit.degree is None:
            continue
        above, below = fit.degree if isinstance(fit.degree, tuple) else (fit.degree, 0)
        numerator, denominator, error = remez(fit, above, below)
        if fit.pin:
            numerator = [form.round(term) for term in numerator]
            numerator[-1] += (fit.target(fit.pin) - horner(numerator, fit.pin)) / fit.pin**above
        yield f"\n// {fit.meaning}, within {float(error):.1e} on [{float(fit.low):.4g}, {float(fit.high):.4g}]"
        if below:
            yield polynomial(f"{fit.name}_numerator", numerator, form)
            yield polynomial(f"{fit.name}_denominator", denominator, form)
        else:
            yield polynomial(fit.name, numerator, form)


def main() -> None:
    lines = [
        "// Written by coefficients.py. Change that script, not this file.\n",
        "#define HORNER0(x, c) (c)",
        *(f"#define HORNER{n}(x, c, ...) muladd(HORNER{n - 1}(x, __VA_ARGS__), x, c)" for n in range(1, LONGEST_CHAIN)),
        "\n#if REAL_BITS == 32\n",
        *section(Format(bits=32, precision=24, max_exponent=128, suffix="f")),
        "\n#else\n",
        *section(Format(bits=64, precision=53, max_exponent=1024, suffix="")),
        "\n#endif\n",
    ]
    Path(__file__).with_suffix(".h").write_text("\n".join(lines))


if __name__ == "__main__":
    main()
