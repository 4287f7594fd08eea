"""The library sizes the scratch memory of work-group collectives for the device's limits."""

import numpy as np
import pyopencl as cl
import pytest

from raw_api import download


@pytest.mark.parametrize("short_by", [0, 3])
def test_the_largest_group_of_the_smallest_sub_groups(device, context, queue, build, short_by):
    source = """
        __attribute__((intel_reqd_sub_group_size(4)))
        kernel void count(global int4 *out) {
            bool last = get_local_id(0) == get_local_size(0) - 1;
            int2 votes = (int2)(work_group_any(last), work_group_all(!last));
            out[get_local_id(0)] = (int4)(work_group_scan_exclusive_add(1), work_group_reduce_add(1), votes);
        }"""
    size = device.max_work_group_size - short_by
    out = cl.Buffer(context, cl.mem_flags.WRITE_ONLY, 16 * size)
    build(source, "-cl-std=CL2.0")(queue, (size,), (size,), out)
    places, totals, any_last, none_last = download(queue, out).reshape(-1, 4).T
    assert (places == np.arange(size)).all()
    assert (totals == size).all()
    assert any_last.all() and not none_last.any()
