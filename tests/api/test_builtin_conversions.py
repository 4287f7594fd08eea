"""Directed conversions from integers, against exact arithmetic."""

import numpy as np
import pyopencl as cl
import pytest

from raw_api import download, upload

INTEGERS = {"int": np.int32, "uint": np.uint32, "long": np.int64, "ulong": np.uint64}
REALS = {"float": np.float32, "double": np.float64}


def around_every_boundary(info, digits):
    """Numbers near each power of two, and near the halves and wholes of the last digit on either side of it."""
    steps = [(1 << power, max((1 << power) >> (digits + 1), 1)) for power in range(info.bits + 1)]
    near = {base + count * step + by for base, step in steps for count in range(-5, 7) for by in (-1, 0, 1)}
    return sorted(x for x in near | {-x for x in near} if info.min <= x <= info.max)


def rounded(x, digits):
    """Towards zero, up and down."""
    unit = 1 << max(abs(x).bit_length() - digits, 0)
    down, up = x // unit * unit, -(-x // unit) * unit
    return down if x >= 0 else up, up, down


@pytest.mark.parametrize("real", REALS)
@pytest.mark.parametrize("integer", INTEGERS)
def test_integers_round_in_each_direction(context, queue, build, integer, real):
    kernel = build(f"""kernel void k(global {real} *out, global const {integer} *in) {{
        size_t i = get_global_id(0);
        {integer} x = in[i];
        vstore3(({real}3)(convert_{real}_rtz(x), convert_{real}_rtp(x), convert_{real}_rtn(x)), i, out);
    }}""")
    digits = np.finfo(REALS[real]).nmant + 1
    numbers = around_every_boundary(np.iinfo(INTEGERS[integer]), digits)
    want = np.array([float(y) for x in numbers for y in rounded(x, digits)], REALS[real])
    out = cl.Buffer(context, 0, want.nbytes)
    kernel(queue, (len(numbers),), None, out, upload(context, np.array(numbers, INTEGERS[integer])))
    assert download(queue, out, REALS[real]).tobytes() == want.tobytes()
