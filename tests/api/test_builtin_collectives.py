"""The library sizes the scratch memory of work-group collectives for the device's limits."""

import numpy as np
import pyopencl as cl
import pytest

from raw_api import download


@pytest.mark.parametrize("short_by", [0, 3])
def test_the_largest_group_of_the_smallest_sub_groups(device, context, queue, build, short_by):
    source = """
        __attribute__((intel_reqd_sub_group_size(4)))
        kernel void count(global int2 *out) {
            out[get_local_id(0)] = (int2)(work_group_scan_exclusive_add(1), work_group_reduce_add(1));
        }"""
    size = device.max_work_group_size - short_by
    out = cl.Buffer(context, cl.mem_flags.WRITE_ONLY, 8 * size)
    build(source, "-cl-std=CL2.0")(queue, (size,), (size,), out)
    places, totals = download(queue, out).reshape(-1, 2).T
    assert (places == np.arange(size)).all()
    assert (totals == size).all()
