"""docs/features.md is made from what the device reports. `WEFTCL_UPDATE_DOCS=1` writes it."""

import os
import textwrap
from pathlib import Path

import numpy as np
import pyopencl as cl

PAGE = Path(__file__).parents[2] / "docs/features.md"

# The limits that do not depend on the machine.
LIMITS = """
    MAX_WORK_GROUP_SIZE LOCAL_MEM_SIZE MAX_PARAMETER_SIZE MEM_BASE_ADDR_ALIGN IMAGE2D_MAX_WIDTH IMAGE2D_MAX_HEIGHT
    IMAGE3D_MAX_WIDTH IMAGE3D_MAX_HEIGHT IMAGE3D_MAX_DEPTH IMAGE_MAX_ARRAY_SIZE IMAGE_MAX_BUFFER_SIZE
    PIPE_MAX_PACKET_SIZE QUEUE_ON_DEVICE_MAX_SIZE""".split()  # noqa: SIM905

# In the order of their numbers, since PyOpenCL does not know them all.
ORDERS = "R A RG RA RGB RGBA BGRA ARGB INTENSITY LUMINANCE Rx RGx RGBx DEPTH - sRGB sRGBx sRGBA sBGRA ABGR"
TYPES = """SNORM_INT8 SNORM_INT16 UNORM_INT8 UNORM_INT16 UNORM_SHORT_565 UNORM_SHORT_555 UNORM_INT_101010 SIGNED_INT8
    SIGNED_INT16 SIGNED_INT32 UNSIGNED_INT8 UNSIGNED_INT16 UNSIGNED_INT32 HALF_FLOAT FLOAT - UNORM_INT_101010_2 - - - -
    UNORM_INT_2_101010_EXT"""


def version(number):
    return f"{number >> 22}.{number >> 12 & 0x3FF}.{number & 0xFFF}"


def table(headings, rows):
    return "\n".join("| " + " | ".join(map(str, row)) + " |" for row in [headings, ["---"] * len(headings), *rows])


def names(words):
    return ", ".join(f"`{word}`" for word in words)


def format_rows(api, context):
    formats, count = np.zeros((1000, 2), np.uint32), np.zeros(1, np.uint32)
    assert api.clGetSupportedImageFormats(context, 0, cl.mem_object_type.IMAGE2D, len(formats), formats, count) == 0
    types_by_order, orders_by_types = {}, {}
    for order, data_type in formats[: count[0]]:
        types_by_order.setdefault(ORDERS.split()[order - 0x10B0], []).append(TYPES.split()[data_type - 0x10D0])
    for order, types in types_by_order.items():
        orders_by_types.setdefault(names(types), []).append(order)
    return [(names(orders), types) for types, orders in orders_by_types.items()]


def render(api, device, context):
    languages = ", ".join(version(it.version)[:3] for it in device.opencl_c_all_versions)
    rows = [("API", device.version.split()[1]), ("OpenCL C", languages), ("SPIR-V", device.il_version or "none")]
    sections = [
        "# Features",
        "What the CPU device reports. `tests/api/test_api_features.py` writes this page and keeps it current.",
        table(["Interface", "Versions"], rows),
        "## Extensions",
        table(["Name", "Version"], [(f"`{it.name}`", version(it.version)) for it in device.extensions_with_version]),
        "## Optional features of OpenCL C",
        textwrap.fill(names(it.name for it in device.opencl_c_features), 120),
        "## Image formats",
        "Kernels can read and write each of these in every type of image. `DEPTH` is for 2D images and their arrays.",
        table(["Channel orders", "Data types"], format_rows(api, context)),
        "## Limits",
        "Memory objects may take seven eighths of the memory that the process may use, and one of them half of that.",
        table(["Query", "Value"], [(f"`CL_DEVICE_{name}`", getattr(device, name.lower())) for name in LIMITS]),
    ]
    return "\n\n".join(sections) + "\n"


def test_the_features_page_is_current(api, device, context):
    page = render(api, device, context)
    if os.environ.get("WEFTCL_UPDATE_DOCS"):
        PAGE.write_text(page)
    assert PAGE.read_text() == page
