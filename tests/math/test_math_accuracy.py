"""The math functions keep their error bounds and edge cases, on seeded inputs of every size."""

import math
import re

import numpy as np
import pyopencl as cl
import pytest

from math_references import FUNCTIONS, QUICK_FUNCTIONS, Function, Wide, from_libm

TYPES = {"half": np.float16, "float": np.float32, "double": np.float64}
SAMPLES = 600

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


@pytest.fixture(scope="module")
def evaluate():
    context = cl.Context(cl.get_platforms()[0].get_devices(cl.device_type.CPU))
    queue = cl.CommandQueue(context)

    def run(call, kind, inputs, gives_int=False, options=""):
        parameters = "".join(f", global {'int' if name == 'n' else kind} *{name}s" for name in inputs)
        loads = "".join(f"{'int' if name == 'n' else kind} {name} = {name}s[i];" for name in inputs)
        source = f"""
        #pragma OPENCL EXTENSION cl_khr_fp16 : enable
        kernel void evaluate(global {"int" if gives_int else kind} *out{parameters}) {{
            size_t i = get_global_id(0);
            {loads} {kind} part; int count;
            out[i] = ({call});
        }}"""
        out = np.zeros(len(inputs["x"]), np.int32 if gives_int else TYPES[kind])
        buffers = [cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=a) for a in [out, *inputs.values()]]
        cl.Program(context, source).build(options).evaluate(queue, out.shape, None, *buffers)
        cl.enqueue_copy(queue, out, buffers[0])
        return out

    return run


def edge_values(dtype):
    info = np.finfo(dtype)
    whole = 2.0**info.nmant
    extremes = [*info.smallest_subnormal * np.array([1, 2, 4]), info.tiny, info.max]
    limits = [math.log(info.max) + 0.5, *map(math.log, extremes)]
    sizes = [0, 0.5, 1, 1.5, 2, 3, math.pi, whole - 0.5, whole + 1, *limits, *extremes]
    return np.array([sign * size for size in [*sizes, np.inf, np.nan] for sign in (1, -1)]).astype(dtype)


def inputs_for(function, dtype, everywhere=True):
    """Values within the function's span, and `everywhere` also all pairs of edge values and numbers of every size."""
    rng, edges = np.random.default_rng(1), edge_values(dtype)
    inputs = {}
    for name in sorted(set(re.findall(r"\b[xyzn]\b", function.call)), key="xyzn".index):
        if name == "n":
            wide = rng.integers(-(2**31), 2**31, SAMPLES) >> rng.integers(0, 24, SAMPLES)
            usual, others = rng.integers(-20, 21, SAMPLES), [wide, rng.integers(-300, 300, SAMPLES)]
            corners = np.resize([0, 1, -1, 2, -2, 3, -3, 2**31 - 1, -(2**31)], len(edges))
        else:
            bits = np.frombuffer(rng.bytes(SAMPLES * np.dtype(dtype).itemsize), dtype)
            moderate = rng.uniform(-1, 1, SAMPLES) * 2.0 ** rng.uniform(-14, 14, SAMPLES)
            # The C library treats signalling NaNs differently.
            usual, others = rng.uniform(*function.span, SAMPLES), [np.where(bits == bits, bits, np.nan), moderate]
            corners = edges
        pairs = np.repeat(corners, len(edges)) if name == "x" else np.tile(corners, len(edges))
        values = np.concatenate([usual, *others, pairs]) if everywhere else usual
        inputs[name] = values.astype(np.int32 if name == "n" else dtype)
    return inputs


def reference(function, inputs):
    return function.reference(*(values.astype(Wide) for values in inputs.values()))


def same(got, want):
    return np.where(np.isnan(want), np.isnan(got), (got == want) & (np.signbit(got) == np.signbit(want)))


def ulps(got, want):
    info = np.finfo(got.dtype)
    # Overflowing counts as reaching the next power of two.
    wide = np.where(np.isinf(got), np.copysign(Wide(2) ** info.maxexp, got), got.astype(Wide))
    exponent = np.maximum(np.frexp(want)[1] - 1, info.minexp)
    return np.where(same(got, want.astype(got.dtype)), 0, abs(np.ldexp(wide - want, info.nmant - exponent)))


def require(right, inputs, got, want):
    wrong = [f"{[float(a[i]) for a in inputs.values()]}: {got[i]}, not {want[i]}" for i in np.flatnonzero(~right)]
    assert not wrong, f"{len(wrong)} wrong, such as {'; '.join(wrong[:3])}"


def name_of(function):
    return re.sub(r"\W+", "_", function.call).strip("_")


@pytest.mark.parametrize("kind", TYPES)
@pytest.mark.parametrize("function", FUNCTIONS, ids=name_of)
def test_bounds(evaluate, function, kind):
    inputs = inputs_for(function, TYPES[kind])
    got, want = evaluate(function.call, kind, inputs, function.gives_int), reference(function, inputs)
    if function.gives_int:
        return require(got == want, inputs, got, want)
    # Rounding the reference twice can miss the nearest double, by a hair.
    bound = (function.half_ulps if kind == "half" else function.ulps) or 0.5 + (kind == "double") / 1024
    special = np.any([(values == 0) | ~np.isfinite(values) for values in inputs.values()], axis=0)
    prescribed = special | (want == 0) | ~np.isfinite(want)
    errors = ulps(got, want)
    require(np.where(prescribed, errors == 0, errors <= bound) & ((want != 0) | same(got, want)), inputs, got, want)


@pytest.mark.parametrize("kind", TYPES)
def test_nextafter(evaluate, kind):
    inputs = inputs_for(Function("nextafter(x, y)", np.nextafter), TYPES[kind])
    x, y = inputs.values()
    got, want = evaluate("nextafter(x, y)", kind, inputs), np.where(x == y, y, np.nextafter(x, y))
    require(same(got, want), inputs, got, want)


@pytest.mark.parametrize("prefix", ["half", "native"])
@pytest.mark.parametrize("function", QUICK_FUNCTIONS, ids=name_of)
def test_quick_forms(evaluate, function, prefix):
    inputs = inputs_for(function, np.float32, everywhere=False)
    got, want = evaluate(f"{prefix}_{function.call}", "float", inputs), reference(function, inputs)
    require(ulps(got, want) <= 8192, inputs, got, want)


def test_half_forms_stay_in_range_for_huge_angles(evaluate):
    angles = {"x": np.geomspace(2.0**16, 2.0**127, SAMPLES, dtype=np.float32)}
    assert evaluate("fabs(half_sin(x)) <= 1 && fabs(half_cos(x)) <= 1 && !isnan(half_tan(x))", "float", angles).all()


@pytest.mark.parametrize("kind", ["float", "double"])
def test_whole_hypotenuses_are_exact(evaluate, kind):
    m, n = np.mgrid[2:40, 1:16].reshape(2, -1)
    sides = {"x": (m * m - n * n).astype(TYPES[kind]), "y": (2 * m * n).astype(TYPES[kind])}
    assert np.array_equal(evaluate("hypot(x, y)", kind, sides), m * m + n * n)


RELAXED = [
    (Function("sin(x)", np.sin, span=(-math.pi, math.pi)), lambda x, got, want: abs(got - want) <= 2**-20),
    (Function("cos(x)", np.cos, span=(-math.pi, math.pi)), lambda x, got, want: abs(got - want) <= 2**-20),
    (Function("atan(x)", np.arctan), lambda x, got, want: ulps(got, want) <= 16),
    (Function("exp(x)", np.exp), lambda x, got, want: ulps(got, want) <= 3 + np.floor(abs(2 * x))),
    (Function("pow(x, y)", np.power, span=(0, 20)), lambda x, got, want: ulps(got, want) <= 8192),
    (Function("pow(x, rint(y))", lambda x, y: x ** np.rint(y), span=(-20, 20)), lambda x, g, w: ulps(g, w) <= 8192),
]


@pytest.mark.parametrize(("function", "within"), RELAXED, ids=[name_of(function) for function, _ in RELAXED])
def test_relaxed_forms(evaluate, function, within):
    inputs = inputs_for(function, np.float32, everywhere=False)
    got, want = evaluate(function.call, "float", inputs, options="-cl-fast-relaxed-math"), reference(function, inputs)
    require(within(inputs["x"], got, want), inputs, got, want)


@pytest.mark.parametrize("kind", ["float", "double"])
def test_sines_never_pass_one(evaluate, kind):
    near = np.linspace(-8, 8, 20_001) * math.sqrt(np.finfo(TYPES[kind]).eps)
    call = f"fmax(fmax(sin(x + ({kind})M_PI_2), cos(x)), fmax(sinpi(x + 0.5f), cospi(x)))"
    assert evaluate(call, kind, {"x": near.astype(TYPES[kind])}).max() == 1


@pytest.mark.parametrize(
    ("call", "kind", "x", "want"),
    [
        # The numbers nearest to a multiple of pi/2, where the reduction needs all its bits.
        ("cos(x)", "float", float.fromhex("0x1.f37c8ap95"), np.cos),
        ("cos(x)", "double", math.ldexp(6381956970095103, 797), np.cos),
        ("lgamma(x)", "float", -0.5, from_libm("lgamma")),
        ("lgamma(x)", "double", -20.25, from_libm("lgamma")),
        ("pow(x, 1950.5)", "double", 1.414, lambda x: x**1950.5),
    ],
)
def test_hard_cases(evaluate, call, kind, x, want):
    values = np.array([x], TYPES[kind])
    assert ulps(evaluate(call, kind, {"x": values}), want(values.astype(Wide))) <= (16 if "pow" in call else 4)


@pytest.mark.parametrize("kind", ["float", "double"])
def test_whole_results_are_exact(evaluate, kind):
    counts = {"x": np.arange(10, dtype=TYPES[kind])}
    assert evaluate("tgamma(x + 1)", kind, counts).tolist() == [math.factorial(n) for n in range(10)]
    assert evaluate(f"pow(({kind})10, x)", kind, counts).tolist() == [10**n for n in range(10)]
    assert evaluate("log2(exp2(x))", kind, counts).tolist() == list(range(10))
    assert evaluate("cbrt(x * x * x)", kind, counts).tolist() == list(range(10))
