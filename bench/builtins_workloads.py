"""The throughput of each built-in: `yardstick.py kernels --workloads builtins_workloads.py ...`.

Each work-item makes CALLS calls on data that fits the cache, so the time is that of the function and not of memory.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import special

from trial import WORKLOADS, Trial, Workload

CALLS = 32
GROUP = 64
TYPES: dict[str, Any] = {
    "char": np.int8, "uchar": np.uint8, "short": np.int16, "int": np.int32, "uint": np.uint32,
    "long": np.int64, "ulong": np.uint64, "float": np.float32, "double": np.float64,
}  # fmt: skip
Reference = Callable[..., Any]


def items(t: Trial) -> int:
    return t.size(small=1024, cpu=1 << 16, gpu=1 << 22)


def add_calls(name: str, family: str, kinds: tuple[str, str], call: str, reference: Reference,
              span: tuple[float, float], tol: float, options: str = "") -> None:  # fmt: skip
    """Sums `call`, an expression in x, y and n, while x walks up through `span`."""
    kind, total = kinds
    low, high = span
    step = 2.0 ** np.floor(np.log2((high - low) / (4 * CALLS)))
    source = f"""
    kernel void calls(global {total} *out, global const {kind} *xs, global const {kind} *ys, global const int *ns) {{
        size_t i = get_global_id(0);
        {kind} x = xs[i], y = ys[i], part;
        int n = ns[i], count;
        {total} sum = 0;
        for (int k = 0; k < {CALLS}; k++, x += ({kind}){step}f) sum += {call};
        out[i] = sum;
    }}"""

    def describe(t: Trial) -> None:
        n, dtype = items(t), TYPES[kind]
        # Every x is an odd multiple of a power of two, so that the walk is exact and meets no pole.
        grain = step / 256 if np.dtype(dtype).kind == "f" else 1
        xs = (t.floats(n, low=low, high=high - CALLS * step, dtype=np.float64) // (2 * grain) * 2 + 1) * grain
        ys, ns, out = t.floats(n, low=0.5, high=3), t.ints(n, high=5) + 3, t.output(n, TYPES[total])
        t.options = options
        t.launch("calls", (n,), None, out, t.upload(xs.astype(dtype)), t.upload(ys.astype(dtype)), t.upload(ns))
        at = t.sample(n)
        arguments = [xs[at] + step * np.arange(CALLS)[:, None], ys[at].astype(np.float64), ns[at]]
        count = reference.nin if isinstance(reference, np.ufunc) else reference.__code__.co_argcount
        values = reference(*arguments[:count])
        t.expect(out, values.sum(axis=0).astype(TYPES[total]), at=at, tol=tol)

    WORKLOADS[name] = Workload(family, source, describe)


def rounded(x: np.ndarray) -> np.ndarray:
    return np.trunc(x + np.copysign(0.5, x))


def remainder(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return x - np.rint(x / y) * y


WIDE, UNIT, POSITIVE = (-10, 10), (-1, 1), (0.1, 20)
# The call, its reference, and the range of x.
MATH: list[tuple[str, Reference, tuple[float, float]]] = [
    ("acos(x)", np.arccos, UNIT),
    ("acosh(x)", np.arccosh, (1.1, 20)),
    ("acospi(x)", lambda x: np.arccos(x) / np.pi, UNIT),
    ("asin(x)", np.arcsin, UNIT),
    ("asinh(x)", np.arcsinh, WIDE),
    ("asinpi(x)", lambda x: np.arcsin(x) / np.pi, UNIT),
    ("atan(x)", np.arctan, WIDE),
    ("atan2(x, y)", np.arctan2, WIDE),
    ("atan2pi(x, y)", lambda x, y: np.arctan2(x, y) / np.pi, WIDE),
    ("atanh(x)", np.arctanh, UNIT),
    ("atanpi(x)", lambda x: np.arctan(x) / np.pi, WIDE),
    ("cbrt(x)", np.cbrt, WIDE),
    ("ceil(x)", np.ceil, WIDE),
    ("copysign(y, x)", lambda x, y: np.copysign(y, x), WIDE),
    ("cos(x)", np.cos, WIDE),
    ("cosh(x)", np.cosh, WIDE),
    ("cospi(x)", lambda x: np.cos(np.pi * x), UNIT),
    ("erf(x)", special.erf, (-3, 3)),
    ("erfc(x)", special.erfc, (-3, 3)),
    ("exp(x)", np.exp, WIDE),
    ("exp2(x)", np.exp2, WIDE),
    ("exp10(x)", special.exp10, WIDE),
    ("expm1(x)", np.expm1, WIDE),
    ("fabs(x)", np.fabs, WIDE),
    ("fdim(x, y)", lambda x, y: np.maximum(x - y, 0), WIDE),
    ("floor(x)", np.floor, WIDE),
    ("fma(x, x, y)", lambda x, y: x * x + y, WIDE),
    ("fmax(x, y)", np.fmax, WIDE),
    ("fmin(x, y)", np.fmin, WIDE),
    ("fmod(x, y)", np.fmod, WIDE),
    ("fract(x, &part)", lambda x: x % 1, WIDE),
    ("frexp(x, &count)", lambda x: np.frexp(x)[0], WIDE),
    ("hypot(x, y)", np.hypot, WIDE),
    ("ilogb(x)", lambda x: np.frexp(x)[1] - 1, WIDE),
    ("ldexp(x, n)", lambda x, y, n: np.ldexp(x, n), WIDE),
    ("lgamma(x)", special.gammaln, POSITIVE),
    ("lgamma_r(x, &count)", special.gammaln, WIDE),
    ("log(x)", np.log, POSITIVE),
    ("log2(x)", np.log2, POSITIVE),
    ("log10(x)", np.log10, POSITIVE),
    ("log1p(x)", np.log1p, POSITIVE),
    ("logb(x)", lambda x: np.frexp(x)[1] - 1, WIDE),
    ("mad(x, x, y)", lambda x, y: x * x + y, WIDE),
    ("maxmag(x, y)", lambda x, y: np.where(abs(x) > y, x, y), WIDE),
    ("minmag(x, y)", lambda x, y: np.where(abs(x) <= y, x, y), WIDE),
    ("modf(x, &part)", lambda x: np.modf(x)[0], WIDE),
    ("nextafter(x, y)", np.nextafter, WIDE),
    ("pow(x, y)", np.power, POSITIVE),
    ("pown(x, n)", lambda x, y, n: x**n, WIDE),
    ("powr(x, y)", np.power, POSITIVE),
    ("remainder(x, y)", remainder, WIDE),
    ("remquo(x, y, &count)", remainder, WIDE),
    ("rint(x)", np.rint, WIDE),
    ("rootn(x, n)", lambda x, y, n: x ** (1 / n), POSITIVE),
    ("round(x)", rounded, WIDE),
    ("rsqrt(x)", lambda x: x**-0.5, POSITIVE),
    ("sin(x)", np.sin, WIDE),
    ("sincos(x, &part) + part", lambda x: np.sin(x) + np.cos(x), WIDE),
    ("sinh(x)", np.sinh, WIDE),
    ("sinpi(x)", lambda x: np.sin(np.pi * x), UNIT),
    ("sqrt(x)", np.sqrt, POSITIVE),
    ("tan(x)", np.tan, (-1.5, 1.5)),
    ("tanh(x)", np.tanh, (-3, 3)),
    ("tanpi(x)", lambda x: np.tan(np.pi * x), (-0.45, 0.45)),
    ("tgamma(x)", special.gamma, POSITIVE),
    ("trunc(x)", np.trunc, WIDE),
]
ONLY_QUICK: list[tuple[str, Reference, tuple[float, float]]] = [
    ("divide(y, x)", lambda x, y: y / x, POSITIVE),
    ("recip(x)", np.reciprocal, POSITIVE),
]
QUICK = {"cos", "exp", "exp2", "exp10", "log", "log2", "log10", "powr", "rsqrt", "sin", "sqrt", "tan"}
RELAXED = {"acos", "atan", "atan2", "cos", "exp", "log", "pow", "sin", "sincos", "tan", "tanh"}


def name_of(call: str) -> str:
    return call.partition("(")[0]


def add_math() -> None:
    floats = "float", "float"
    for call, reference, span in MATH:
        name = name_of(call)
        add_calls(name, "float", floats, call, reference, span, 1e-5)
        add_calls(f"{name}_double", "double", ("double", "double"), call, reference, span, 1e-13)
        if name in RELAXED:
            add_calls(f"{name}_relaxed", "relaxed", floats, call, reference, span, 5e-3, "-cl-fast-relaxed-math")
    for prefix in "native", "half":
        for call, reference, span in [row for row in MATH if name_of(row[0]) in QUICK] + ONLY_QUICK:
            add_calls(f"{prefix}_{name_of(call)}", prefix, floats, f"{prefix}_{call}", reference, span, 5e-3)


def add_conversions() -> None:
    roundings = {"": np.trunc, "_rte": np.rint, "_rtp": np.ceil, "_rtn": np.floor}

    def add(kind: str, to: str, mode: str, reference: Reference, span: tuple[float, float]) -> None:
        total = to if to in ("float", "double", "long", "ulong") else "int"
        add_calls(f"{kind}_{to}{mode}", "convert", (kind, total), f"convert_{to}{mode}(x)", reference, span, 1e-5)

    def saturated(to: str, rounding: Reference) -> Reference:
        return lambda x: np.clip(rounding(x), np.iinfo(TYPES[to]).min, np.iinfo(TYPES[to]).max)

    for kind, to in ("float", "uchar"), ("float", "int"), ("float", "uint"), ("float", "long"), ("double", "int"):
        for mode, rounding in roundings.items():
            add(kind, to, f"_sat{mode}", saturated(to, rounding), (-300, 300))
    for mode, rounding in roundings.items():
        add("float", "int", mode, rounding, (-300, 300))
    for kind, to in ("int", "uchar"), ("int", "short"), ("long", "int"), ("uint", "char"):
        add(kind, to, "_sat", saturated(to, np.trunc), (0, 50_000))
    for kind, to in ("int", "float"), ("uint", "float"), ("long", "float"), ("ulong", "double"), ("double", "float"):
        for mode in "", "_rtz", "_rtp":
            add(kind, to, mode, np.positive, (0, 1 << 30))


def add_atomic(name: str, space: str, kind: str, bins: int, call: str, combine: np.ufunc) -> None:
    """Each work-item combines CALLS values into `bins` counters, through `call`, an expression in p and v."""
    shared = space == "local"
    source = f"""
    kernel void combine(global {kind} *out, global const int *keys) {{
        {f"local {kind} bins[{bins}];" if shared else f"global {kind} *bins = out;"}
        for (int i = get_local_id(0); i < {bins if shared else 0}; i += {GROUP}) bins[i] = 0;
        {"barrier(CLK_LOCAL_MEM_FENCE);" if shared else ""}
        int key = keys[get_global_id(0)];
        for (int k = 0; k < {CALLS}; k++) {{
            volatile {space} {kind} *p = bins + (key + k) % {bins}u;
            {kind} v = (key ^ k) & 3;
            {call};
        }}
        {"barrier(CLK_LOCAL_MEM_FENCE);" if shared else ""}
        for (int i = get_local_id(0); i < {bins if shared else 0}; i += {GROUP})
            out[get_group_id(0) * {bins} + i] = bins[i];
    }}"""

    def describe(t: Trial) -> None:
        n, k = items(t) // 8, np.arange(CALLS)[:, None]
        keys, want = t.ints(n, high=1 << 20), np.zeros(bins * (n // GROUP if shared else 1), TYPES[kind])
        first = np.arange(n) // GROUP * bins if shared else 0
        combine.at(want, first + (keys + k) % bins, ((keys ^ k) & 3).astype(want.dtype))
        out = t.output(want.size, want.dtype)
        t.options = "-cl-std=CL3.0"
        t.clear(out)
        t.launch("combine", (n,), (GROUP,), out, t.upload(keys))
        t.expect(out, want, tol=0)

    WORKLOADS[f"{space}_{name}"] = Workload("atomic", source, describe)


def add_atomics() -> None:
    explicit = "atomic_fetch_add_explicit((volatile {} atomic_{} *)p, v, memory_order_relaxed, memory_scope_device)"
    for space in "global", "local":
        add = partial(add_atomic, space=space, kind="int", bins=256, combine=np.add)
        add("add_one", bins=1, call="atomic_add(p, v)")
        add("add", call="atomic_add(p, v)")
        add("sub", call="atomic_sub(p, v)", combine=np.subtract)
        add("inc", call="if (v & 1) atomic_inc(p)", combine=np.frompyfunc(lambda a, v: a + (v & 1), 2, 1))
        add("max", call="atomic_max(p, v)", combine=np.maximum)
        add("or", call="atomic_or(p, v)", combine=np.bitwise_or)
        add("xor", call="atomic_xor(p, v)", combine=np.bitwise_xor)
        add("xchg", call="if (v == 3) atomic_xchg(p, v)", combine=np.frompyfunc(lambda a, v: v if v == 3 else a, 2, 1))
        add("cmpxchg", call="for (int old = *p, seen; (seen = atomic_cmpxchg(p, old, old + v)) != old;) old = seen")
        add("add_long", kind="long", call="atom_add(p, v)")
        add("add_c11", call=explicit.format(space, "int"))
        add("add_float", kind="float", call=explicit.format(space, "float"))


def add_collective(scope: str, name: str, kind: str, arguments: str, reference: Reference) -> None:
    """`reference` works along the last axis, whose length is the size of the group or sub-group that ran."""
    size = "get_max_sub_group_size()" if scope == "sub_group" else "get_local_size(0)"
    source = f"""
    kernel void share(global {kind} *out, global const {kind} *in) {{
        {kind} x = in[get_global_id(0)], sum = 0;
        for (int k = 0; k < {CALLS}; k++, x += 1) sum += {scope}_{name}({arguments});
        out[get_global_id(0)] = sum;
        if (get_global_id(0) == 0) out[get_global_size(0)] = {size};
    }}"""

    def describe(t: Trial) -> None:
        n, dtype = items(t) // 2, TYPES[kind]
        xs, out = t.ints(n, high=100).astype(dtype), t.output(n + 1, dtype)

        def difference(got: np.ndarray) -> np.ndarray:
            runs = (xs + np.arange(CALLS)[:, None]).reshape(CALLS, -1, int(got[n]))
            return (got[:n] - np.broadcast_to(reference(runs), runs.shape).sum(axis=0).ravel()).astype(dtype)

        t.options = "-cl-std=CL3.0"
        t.launch("share", (n,), (GROUP,), out, t.upload(xs))
        t.expect(out, np.zeros(n, dtype), view=difference)

    WORKLOADS[f"{scope.partition('_')[0]}_{name}_{kind}"] = Workload("collective", source, describe)


def add_collectives() -> None:
    def whole(function: Reference) -> Reference:
        return partial(function, axis=-1, keepdims=True)

    for scope in "work_group", "sub_group":
        add = partial(add_collective, scope)
        add("all", "int", "x > 3", lambda x: whole(np.all)(x > 3))
        add("any", "int", "x > 120", lambda x: whole(np.any)(x > 120))
        for kind in "int", "float":
            add("broadcast", kind, "x, 1", lambda x: x[..., 1:2])
            add("reduce_add", kind, "x", whole(np.sum))
            add("reduce_max", kind, "x", whole(np.max))
            add("scan_inclusive_add", kind, "x", partial(np.cumsum, axis=-1))
            add("scan_exclusive_add", kind, "x", lambda x: np.cumsum(x, axis=-1) - x)
            add("scan_inclusive_min", kind, "x", partial(np.minimum.accumulate, axis=-1))
    add_collective("sub_group", "shuffle_xor", "int", "x, 1", lambda x: x[..., np.arange(x.shape[-1]) ^ 1])


add_math()
add_conversions()
add_atomics()
add_collectives()
