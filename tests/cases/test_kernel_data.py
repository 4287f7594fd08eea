"""Kernels and their data."""

import os
import sys
from pathlib import Path

import numpy as np

from harness import GROUP, ITEMS, LIBC, Client, check_private_array, check_stores, each, expect, sample


def test_private_array_1mb():
    """Beyond the spec: a 1 MB private array works with the implementation's own group size."""
    check_private_array("", explicit_group=False)


def test_integer_division_never_traps():
    """Dividing by zero, or the lowest value by -1, spoils that one result and nothing else."""
    s = Client()

    def check(variant):
        name, dtype, width = variant
        kernel = s.build(f"""
            kernel void k(global {name} *d) {{
                global {name} *row = d + 2 * get_global_id(0);
                {name} a = row[0], b = row[1];
                row[0] = a / b;
                row[1] = a % b;
            }}""")
        pairs = np.resize(np.array([[47, 5], [47, 0], [np.iinfo(dtype).min, -1]], dtype), (64, 2))
        data = pairs.reshape(-1, width, 2).transpose(0, 2, 1).copy()
        got = s.run(kernel, data, size=(len(data),)).transpose(0, 2, 1).reshape(-1, 2)
        expect(got[0::3], [[47 // 5, 47 % 5]] * 22)

    each({"int": ("int", np.int32, 1), "long": ("long", np.int64, 1),
          "int4": ("int4", np.int32, 4), "char16": ("char16", np.int8, 16)}, check)


def test_prime_global_size():
    """With a prime global size and no local size, every item runs exactly once."""
    s = Client()
    kernel = s.build("""
        kernel void k(global uint *d) {
            size_t row = get_global_id(2) * get_global_size(1) + get_global_id(1);
            atomic_inc(d + row * get_global_size(0) + get_global_id(0));
        }""")
    for size in [(1000003,), (1009, 13), (7, 11, 101)]:
        count = int(np.prod(size))
        got = s.run(kernel, np.zeros(count + 64, np.uint32), size=size)
        expect(got, np.arange(count + 64) < count, f"size {size}")


def test_vec3_layout():
    """A 3-vector is sized and aligned like a 4-vector, while vstore3 writes just three."""
    s = Client()
    check_stores(s, """
        typedef struct { char c; float3 v; uchar3 u; } S;
        kernel void k(global uint *d) {
            S s;
            d[0] = sizeof(float3); d[1] = sizeof(uchar3); d[2] = sizeof(S);
            d[3] = (char *)&s.v - (char *)&s; d[4] = (char *)&s.u - (char *)&s;
        }""", [16, 4, 48, 16, 32])
    kernel = s.build("""
        kernel void k(global uint *packed, global const uint3 *padded, uint3 add) {
            size_t i = get_global_id(0);
            vstore3(padded[i].zyx + add, 2 * i, packed);
        }""")
    padded, add = sample().reshape(-1, 4), np.array([1, 2, 3, 99], np.uint32)
    want = np.full((len(padded), 6), 77, np.uint32)
    got = s.run(kernel, want, s.buffer(padded), add, size=(len(padded),))
    want[:, :3] = padded[:, 2::-1] + add[:3]
    expect(got, want)


def test_printf_from_many_items():
    """Each item's line, with scalar, vector and string arguments, is out after clFinish."""
    s = Client()
    kernel = s.build(r"""
        kernel void k(global uint *d) {
            int i = get_global_id(0);
            printf("%03d|%-4s|%+.2f|%v2hhx|%.1v3hlf|%ld|%c%%\n", i, "ab", i / 4.0f,
                   (uchar2)(i, 255), (float3)(1, 2, i), -((long)i << 33), 'a' + i % 26);
        }""")
    with open("printed", "w") as file:
        os.dup2(file.fileno(), sys.stdout.fileno())
    s.run(kernel, sample(), local=(GROUP,))
    s.queue.finish()
    LIBC.fflush(None)
    want = [f"{i:03}|ab  |{i / 4:+.2f}|{i:x},ff|1.0,2.0,{i}.0|{-(i << 33)}|{chr(97 + i % 26)}%"
            for i in range(ITEMS)]
    expect(sorted(Path("printed").read_text().splitlines()), want, "lines")
