// Writing images.

#include "format.h"

// From 0 to 1 on both sides.
static float3 linear_to_srgb(float3 linear) {
    linear = clamp(linear, 0.0f, 1.0f);
    float3 curve = mad(half_powr(max(linear, 0.003f), (float3)(1 / 2.4f)), (float3)1.055f, (float3)-0.055f);
    return linear < 0.0031308f ? linear * 12.92f : curve;
}

static uint4 encode(Image image, float4 values) {
    constant ChannelType *type = type_of(image);
    if (type->encoding == FLOATING) {
        return type->bytes == 4 ? as_uint4(values) : convert_uint4(as_ushort4(convert_half4(values)));
    }
    if (order_of(image)->srgb) values.xyz = linear_to_srgb(values.xyz);
    float4 highest = convert_float4(highest_of(type)), lowest = 0;
    if (is_signed(type)) {
        lowest = -1 - highest;
        values = isnan(values) ? 0 : values;
    }
    return as_uint4(convert_int4_rte(clamp(values * highest, lowest, highest))) & masks_of(type);
}

static uint4 encode(Image image, int4 values) {
    int4 highest = as_int4(masks_of(type_of(image)) >> 1);
    return as_uint4(clamp(values, ~highest, highest)) & masks_of(type_of(image));
}

static uint4 encode(Image image, uint4 values) { return min(values, masks_of(type_of(image))); }

static uint4 pack(constant ChannelType *type, uint4 channels) {
    if (type->widths.x == 32) return channels;
    uint4 shifts = convert_uint4(type->shifts), placed = channels << shifts;
    uint4 low = shifts < 32 ? placed : 0, high = shifts < 32 ? 0 : placed;
    return (uint4)(low.x | low.y | low.z | low.w, high.z | high.w, 0, 0);
}

// A write outside the image is dropped. The specification leaves it undefined, and programs count on what GPUs do.
static void store(Image image, Image level, int3 at, int3 axes, uint4 channels) {
    if (__builtin_expect(!is_inside(level, at, axes), 0)) return;
    uint4 words = pack(type_of(image), channels);
    global uchar *p = address_of(image, level, at);
    switch (pixel_bytes(image)) {
    case 1: *p = words.x; break;
    case 2: *(global ushort *)p = words.x; break;
    case 3: vstore3(convert_uchar3(channels.xyz), 0, p); break;
    case 4: *(global uint *)p = words.x; break;
    case 8: *(global ulong *)p = upsample(words.y, words.x); break;
    default: vstore4(words, 0, (global uint *)p);
    }
}

#define WRITE_PIXEL(color) \
    static void write_pixel(Image image, Image level, int3 at, int3 axes, color value) { \
        value = as_##color(rearrange(as_uint4(value), order_of(image)->to_channels, 0)); \
        store(image, level, at, axes, encode(image, value)); \
    }

WRITE_PIXEL(float4)
WRITE_PIXEL(int4)
WRITE_PIXEL(uint4)

// X(..., suffix, colour type, how it becomes one that write_pixel takes)
#define EACH_COLOR(EACH_IMAGE, X) \
    EACH_IMAGE(X, f, float4, ) EACH_IMAGE(X, h, half4, convert_float4) \
    EACH_IMAGE(X, i, int4, ) EACH_IMAGE(X, ui, uint4, )

#define WRITE(access, type, shape, n, suffix, color, WIDEN) \
    void write_image##suffix(access type image, int##n at, color value) { \
        write_pixel(IMAGE(image), IMAGE(image), SPREAD_##shape(int3, at), AXES_##shape, WIDEN(value)); \
    }

#define LEVEL_WRITE(access, type, shape, n, suffix, color, WIDEN) \
    void write_image##suffix(access type image, int##n at, int level, color value) { \
        Image chosen = level_of(IMAGE(image), level); \
        write_pixel(IMAGE(image), chosen, SPREAD_##shape(int3, at), AXES_##shape, WIDEN(value)); \
    }

#define BASE_WRITES(type, shape, n, layer, m, ...) \
    WRITE(write_only, type, shape, n, __VA_ARGS__) WRITE(read_write, type, shape, n, __VA_ARGS__)

#define WRITES(type, shape, n, layer, m, ...) \
    BASE_WRITES(type, shape, n, layer, m, __VA_ARGS__) \
    LEVEL_WRITE(write_only, type, shape, n, __VA_ARGS__) LEVEL_WRITE(read_write, type, shape, n, __VA_ARGS__)

EACH_COLOR(EACH_COLOR_IMAGE, WRITES)
EACH_COLOR(BUFFER_IMAGE, BASE_WRITES)
EACH_DEPTH_IMAGE(WRITES, f, float, (float4))
