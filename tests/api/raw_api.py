"""The C API through the system's loader, for what PyOpenCL cannot reach, and short forms of what it can."""

import ctypes
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyopencl as cl
import pytest

status = cl.status_code
flags = cl.mem_flags
# PyOpenCL has no names for these.
IMMUTABLE = 1 << 6
INVALID_PROPERTY = -64


def words(*values: Any) -> np.ndarray:
    """An array of sizes, handles or properties."""
    return np.array([as_word(value).value or 0 for value in values], np.uint64)


def as_word(value: Any) -> ctypes.c_void_p:
    if isinstance(value, np.ndarray):
        return value.ctypes.data_as(ctypes.c_void_p)
    if value is None or isinstance(value, int | np.integer):
        return ctypes.c_void_p(int(value or 0))
    if hasattr(value, "int_ptr"):
        return ctypes.c_void_p(value.int_ptr)
    return ctypes.cast(value, ctypes.c_void_p)


class RawApi:
    """Every argument is passed as one machine word. An attribute is the entry point of that name."""

    def __init__(self, platform: cl.Platform) -> None:
        self.loader = ctypes.CDLL("libOpenCL.so.1")
        self.platform = platform

    def address(self, name: str) -> int:
        if not name.endswith(("KHR", "EXT")):
            return as_word(getattr(self.loader, name)).value or 0
        return self.function("clGetExtensionFunctionAddressForPlatform", ctypes.c_size_t)(self.platform, name.encode())

    def function(self, name: str, result: type) -> Callable[..., int]:
        address = self.address(name)
        assert address, f"{name} is missing"
        return lambda *args: ctypes.CFUNCTYPE(result, *[ctypes.c_void_p] * len(args))(address)(*map(as_word, args))

    def __getattr__(self, name: str) -> Callable[..., int]:
        return self.function(name, ctypes.c_int)

    def attempt(self, name: str, *args: Any) -> tuple[int, int]:
        """The handle and the code of a call that creates an object."""
        code = np.ones(1, np.int32)
        return self.function(name, ctypes.c_size_t)(*args, code), int(code[0])

    def create(self, name: str, *args: Any) -> int:
        handle, code = self.attempt(name, *args)
        assert code == 0
        return handle

    def query(self, name: str, dtype: type, *args: Any) -> list[int]:
        size = words(0)
        assert getattr(self, name)(*args, 0, None, size) == 0
        value = np.zeros(int(size[0]), np.uint8)
        assert getattr(self, name)(*args, value.size, value, None) == 0
        return value.view(dtype).tolist()


@contextmanager
def refused(code: int) -> Iterator[None]:
    with pytest.raises(cl.Error) as caught:
        yield
    assert status.to_string(caught.value.code) == status.to_string(code)


def upload(context: cl.Context, data: np.ndarray, access: int = flags.READ_WRITE) -> cl.Buffer:
    return cl.Buffer(context, access | flags.COPY_HOST_PTR, hostbuf=data)


def download(queue: cl.CommandQueue, buffer: cl.Buffer, dtype: type = np.int32) -> np.ndarray:
    data = np.empty(buffer.size // np.dtype(dtype).itemsize, dtype)
    cl.enqueue_copy(queue, data, buffer)
    return data


def noise(*shape: int) -> np.ndarray:
    return np.random.default_rng(shape).integers(0, 256, shape, np.uint8)
