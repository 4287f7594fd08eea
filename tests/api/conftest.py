from collections.abc import Callable, Iterator

import pyopencl as cl
import pytest

from raw_api import RawApi


@pytest.fixture(scope="session")
def device() -> cl.Device:
    return cl.get_platforms()[0].get_devices(cl.device_type.CPU)[0]


@pytest.fixture(scope="session")
def api(device: cl.Device) -> RawApi:
    return RawApi(device.platform)


@pytest.fixture
def parts(device: cl.Device) -> list[cl.Device]:
    """Two sub-devices."""
    if device.max_compute_units < 2:
        pytest.skip("one compute unit cannot be divided")
    return device.create_sub_devices([cl.device_partition_property.BY_COUNTS, 1, 1, 0])


@pytest.fixture
def context(device: cl.Device) -> cl.Context:
    return cl.Context([device])


@pytest.fixture
def queue(context: cl.Context) -> Iterator[cl.CommandQueue]:
    queue = cl.CommandQueue(context)
    yield queue
    queue.finish()


@pytest.fixture
def unordered(context: cl.Context) -> cl.CommandQueue:
    return cl.CommandQueue(context, properties=cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE)


@pytest.fixture
def build(context: cl.Context) -> Callable[..., cl.Kernel]:
    """Builds source with one kernel."""

    def build_kernel(source: str, options: str = "") -> cl.Kernel:
        (kernel,) = cl.Program(context, source).build(options).all_kernels()
        return kernel

    return build_kernel
