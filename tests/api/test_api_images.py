"""Images and samplers."""

import numpy as np
import pyopencl as cl
import pytest

from raw_api import IMMUTABLE, download, flags, noise, refused, status, upload, words

order, data_type, kind = cl.channel_order, cl.channel_type, cl.mem_object_type
RGBA8 = cl.ImageFormat(order.RGBA, data_type.UNSIGNED_INT8)


def attempt_image(api, context, image_type, size, image_format=RGBA8, access=0, **more):
    """`size` is the width, the height, and the depth or the number of layers."""
    desc = words(image_type, *size, size[2], *more.get("pitches", (0, 0)), more.get("levels"), more.get("parent"))
    codes = np.array([image_format.channel_order, image_format.channel_data_type], np.uint32)
    access |= flags.COPY_HOST_PTR if "host" in more else 0
    return api.attempt("clCreateImage", context, access, codes, desc, more.get("host"))


def new_image(*args, **more):
    handle, code = attempt_image(*args, **more)
    assert code == 0
    return cl.Image.from_int_ptr(handle, False)


def read(api, queue, image, origin, region, pixel_bytes=4):
    pixels = np.zeros((*region[::-1], pixel_bytes), np.uint8)
    assert api.clEnqueueReadImage(queue, image, 1, words(*origin), words(*region), 0, 0, pixels, 0, None, None) == 0
    return pixels


@pytest.mark.parametrize(
    ("image_type", "size", "extent"),
    [
        (kind.IMAGE1D, (9, 0, 0), (9, 1, 1)),
        (kind.IMAGE1D_ARRAY, (9, 0, 5), (9, 5, 1)),
        (kind.IMAGE2D, (9, 7, 0), (9, 7, 1)),
        (kind.IMAGE2D_ARRAY, (9, 7, 5), (9, 7, 5)),
        (kind.IMAGE3D, (9, 7, 5), (9, 7, 5)),
    ],
)
def test_regions_of_every_type(api, context, queue, image_type, size, extent):
    data = noise(*extent[::-1], 4)
    image = new_image(api, context, image_type, size, host=data)
    x, y, z = origin = [side // 2 for side in extent]
    region = [side - start for side, start in zip(extent, origin, strict=True)]
    assert np.array_equal(read(api, queue, image, origin, region), data[z:, y:, x:])
    cl.enqueue_fill_image(queue, image, np.uint32([1, 2, 3, 999]), origin, region)
    data[z:, y:, x:] = [1, 2, 3, 255]
    buffer = cl.Buffer(context, 0, data.size)
    assert api.clEnqueueCopyImageToBuffer(queue, image, buffer, words(0, 0, 0), words(*extent), 0, 0, None, None) == 0
    assert np.array_equal(download(queue, buffer, np.uint8), data.ravel())
    with refused(status.INVALID_VALUE):
        cl.enqueue_fill_image(queue, image, np.uint32([0] * 4), origin, extent)


def test_layers_are_copied_to_rows(api, context, queue):
    data = noise(1, 5, 9, 4)
    layers = new_image(api, context, kind.IMAGE1D_ARRAY, (9, 0, 5), host=data)
    rows = new_image(api, context, kind.IMAGE2D, (12, 8, 0))
    assert (
        api.clEnqueueCopyImage(queue, layers, rows, words(0, 0, 0), words(2, 1, 0), words(9, 5, 1), 0, None, None) == 0
    )
    assert np.array_equal(read(api, queue, rows, (2, 1, 0), (9, 5, 1)), data)


@pytest.mark.parametrize(
    ("channels", "channel_type", "pixel"),
    [
        (order.BGRA, data_type.UNORM_INT8, np.uint8([0, 128, 255, 64])),
        (order.RA, data_type.SNORM_INT16, np.int16([32767, 8192])),
        (order.RGB, data_type.UNORM_SHORT_565, np.uint16([31 << 11 | 32 << 5])),
        (order.ABGR, 0x10E5, np.uint32([1 << 30 | 512 << 10 | 1023])),
        (order.RG, data_type.HALF_FLOAT, np.float16([2, 0.5])),
        (order.sRGBA, data_type.UNORM_INT8, np.uint8([255, 188, 0, 64])),
    ],
)
def test_a_fill_converts_its_colour(api, context, queue, channels, channel_type, pixel):
    image = new_image(api, context, kind.IMAGE2D, (3, 2, 0), cl.ImageFormat(channels, channel_type))
    cl.enqueue_fill_image(queue, image, np.float32([2, 0.5, -1, 0.25]), (0, 0), (3, 2))
    assert read(api, queue, image, (0, 0, 0), (3, 2, 1), pixel.nbytes).tobytes() == pixel.tobytes() * 6


def test_mipmap_levels_are_apart(api, context, queue):
    image = new_image(api, context, kind.IMAGE2D, (8, 4, 0), levels=4)
    sizes = [(8, 4, 1), (4, 2, 1), (2, 1, 1), (1, 1, 1)]
    for level, size in enumerate(sizes):
        cl.enqueue_fill_image(queue, image, np.uint32([level] * 4), (0, 0, level), size)
    assert [np.unique(read(api, queue, image, (0, 0, level), size)).tolist() for level, size in enumerate(sizes)] == [
        [level] for level in range(4)
    ]
    with refused(status.INVALID_MIP_LEVEL):
        cl.enqueue_fill_image(queue, image, np.uint32([0] * 4), (0, 0, 4), (1, 1, 1))


def test_a_kernel_samples_an_image_of_a_buffer(api, context, queue, build):
    kernel = build("""
        kernel void k(read_only image2d_t in, sampler_t sampler, global float *out) {
            out[get_global_id(0)] = read_imagef(in, sampler, (float2)(get_global_id(0), 1.5f)).x;
        }""")
    pixels, out = upload(context, np.float32([[0, 0, 0, 9], [2, 4, 8, 9]])), cl.Buffer(context, 0, 16)
    grey = cl.ImageFormat(order.R, data_type.FLOAT)
    image = new_image(api, context, kind.IMAGE2D, (3, 2, 0), grey, pitches=(16, 0), parent=pixels)
    sampler = cl.Sampler(context, False, cl.addressing_mode.CLAMP_TO_EDGE, cl.filter_mode.LINEAR)
    kernel(queue, (4,), None, image, sampler, out)
    assert download(queue, out, np.float32).tolist() == [2, 3, 6, 8]
    assert api.clSetKernelArg(kernel, 0, 8, words(pixels)) == status.INVALID_MEM_OBJECT


def test_a_sampler_limits_the_level_of_detail(api, context, queue, build):
    kernel = build(
        """kernel void k(read_only image2d_t in, sampler_t sampler, global int *out) {
            out[get_global_id(0)] = read_imageui(in, sampler, (float2)0.5f, (float)get_global_id(0)).x;
        }""",
        "-cl-std=CL3.0",
    )
    image, out = new_image(api, context, kind.IMAGE2D, (8, 8, 0), levels=4), cl.Buffer(context, 0, 16)
    for level in range(4):
        cl.enqueue_fill_image(queue, image, np.uint32([level] * 4), (0, 0, level), (8 >> level, 8 >> level, 1))
    lowest, highest = np.float32([1, 2]).view(np.uint32)
    limits = words(cl.sampler_info.LOD_MIN, lowest, cl.sampler_info.LOD_MAX, highest, 0)
    sampler = cl.Sampler.from_int_ptr(api.create("clCreateSamplerWithProperties", context, limits), False)
    kernel(queue, (4,), None, image, sampler, out)
    assert download(queue, out).tolist() == [1, 1, 2, 2]


def test_a_copy_of_host_memory_reports_the_pitches_that_it_was_given(api, context, queue):
    data = noise(2, 4, 5, 4)
    image = new_image(api, context, kind.IMAGE3D, (3, 2, 2), pitches=(20, 80), host=data)
    assert (image.row_pitch, image.slice_pitch) == (20, 80)
    assert np.array_equal(read(api, queue, image, (0, 0, 0), (3, 2, 2)), data[:, :2, :3])


def test_only_a_like_2d_image_views_another(api, context, queue):
    linear, srgb = (cl.ImageFormat(channels, data_type.UNORM_INT8) for channels in (order.RGBA, order.sRGBA))
    data, size = noise(1, 2, 3, 4), (3, 2, 1)
    flat, deep = (new_image(api, context, it, size, linear, host=data) for it in (kind.IMAGE2D, kind.IMAGE3D))
    view = new_image(api, context, kind.IMAGE2D, size, srgb, parent=flat)
    assert np.array_equal(read(api, queue, view, (0, 0, 0), size), data)
    refusal = (0, status.INVALID_IMAGE_DESCRIPTOR)
    assert attempt_image(api, context, kind.IMAGE3D, size, srgb, parent=deep) == refusal
    assert attempt_image(api, context, kind.IMAGE2D, size, srgb, parent=flat, pitches=(16, 0)) == refusal


def test_an_image_of_a_buffer_states_immutability_and_has_no_pointer(api, context):
    shared = cl.fsvm_empty(context, 16, np.uint8)
    buffer = api.create("clCreateBuffer", context, IMMUTABLE | flags.USE_HOST_PTR, 16, shared)
    shape = (api, context, kind.IMAGE1D_BUFFER, (4, 0, 0))
    assert attempt_image(*shape, parent=buffer) == (0, status.INVALID_VALUE)
    image = new_image(*shape, access=IMMUTABLE, parent=buffer)
    for memory, pointer in (buffer, shared.ctypes.data), (image, 0):
        assert api.query("clGetMemObjectInfo", np.uint64, memory, cl.mem_info.HOST_PTR) == [pointer]
        assert api.query("clGetMemObjectInfo", np.uint32, memory, cl.mem_info.USES_SVM_POINTER) == [pointer != 0]
    assert api.clReleaseMemObject(buffer) == 0


def test_a_kernel_updates_a_3d_image_that_the_host_maps(api, context, queue, build):
    kernel = build(
        """kernel void k(read_write image3d_t image) {
            int4 at = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
            write_imageui(image, at, read_imageui(image, at).wzyx);
        }""",
        "-cl-std=CL3.0",
    )
    data, size = noise(3, 4, 5, 4), (5, 4, 3)
    image = new_image(api, context, kind.IMAGE3D, size, host=data)
    kernel(queue, size, None, image)
    mapped, _, row, plane = cl.enqueue_map_image(queue, image, cl.map_flags.READ, (0, 0, 0), size, data.shape, np.uint8)
    assert (row, plane) == (20, 80) and np.array_equal(mapped, data[..., ::-1])
