// Reading and sampling images.
//
// Colours travel as their bits, so that one path serves floats and integers; `real` says which are wanted.

#include "format.h"

// The parts of a sampler's bits, as in ir::image::sampler.
#define ADDRESSING 0xe
#define MIP_FILTER_LINEAR 0x40
// The bounds of the level of detail count 256ths of a level, and the upper one counts down.
#define LEAST_DETAIL(sampler) ((sampler >> 8 & 0xfff) * 0x1p-8f)
#define MOST_DETAIL(sampler) ((0xfff - (sampler >> 20)) * 0x1p-8f)

static uint4 load_words(Image image, Image level, int3 at) {
    const global uchar *p = address_of(image, level, at);
    switch (pixel_bytes(image)) {
    case 1: return p[0];
    case 2: return *(const global ushort *)p;
    case 3: return p[0] | p[1] << 8 | p[2] << 16;
    case 4: return *(const global uint *)p;
    case 8: {
        ulong both = *(const global ulong *)p;
        return (uint4)((uint)both, (uint)(both >> 32), 0, 0);
    }
    default: return vload4(0, (const global uint *)p);
    }
}

static uint4 unpack(constant ChannelType *type, uint4 words) {
    uint4 widths = convert_uint4(type->widths), shifts = convert_uint4(type->shifts);
    if (widths.x == 32) return words;
    words = shifts < 32 ? words.xxxx : words.yyyy;
    if (is_signed(type)) return as_uint4(as_int4(words << (32 - widths - shifts)) >> as_int4(32 - widths));
    return words >> shifts & masks_of(type);
}

// From 0 to 255 on both sides.
static float3 srgb_to_linear(float3 encoded) {
    float3 base = mad(encoded - 255, (float3)(1 / (1.055f * 255)), (float3)1);
    return encoded <= 0.04045f * 255 ? encoded * (1 / 12.92f) : 255 * half_powr(base, (float3)2.4f);
}

// Channels as floats that can be blended. Normalised ones are scaled afterwards, once for all the pixels.
static float4 to_floats(Image image, uint4 channels) {
    constant ChannelType *type = type_of(image);
    if (type->encoding == FLOATING) {
        return type->bytes == 4 ? as_float4(channels) : convert_float4(as_half4(convert_ushort4(channels)));
    }
    int4 whole = as_int4(channels);
    if (type->encoding == SNORM) whole = max(whole, -as_int4(highest_of(type)));
    float4 floats = convert_float4(whole);
    if (order_of(image)->srgb) floats.xyz = srgb_to_linear(floats.xyz);
    return floats;
}

static uint4 decode(Image image, uint4 words, bool real) {
    uint4 channels = unpack(type_of(image), words);
    return real ? as_uint4(to_floats(image, channels)) : channels;
}

static uint4 to_color(Image image, uint4 decoded, bool real) {
    constant ChannelType *type = type_of(image);
    // For every channel width, the highest value times its rounded reciprocal is exactly 1.
    if (real && type->encoding <= SNORM) {
        decoded = as_uint4(as_float4(decoded) * (1 / convert_float4(highest_of(type))));
    }
    return rearrange(decoded, order_of(image)->to_color, real ? as_uint(1.0f) : 1);
}

static int3 clamp_to_edge(Image level, int3 at, int3 axes) {
    return axes == ABSENT ? 0 : clamp(at, (int3)0, size_of(level) - 1);
}

// The border's colour is that of a pixel of zeros. No coordinate reaches memory outside the image.
static uint4 read_pixel(Image image, uint sampler, int3 at, int3 axes, bool real) {
    at = axes == LAYERS ? clamp_to_edge(image, at, axes) : at;
    // Clamping every coordinate would hide that neighbouring work-items read neighbouring pixels.
    uint4 words = 0;
    if (__builtin_expect(is_inside(image, at, axes), 1)) {
        words = load_words(image, image, at);
    } else if ((sampler & ADDRESSING) != CLK_ADDRESS_CLAMP) {
        words = load_words(image, image, clamp_to_edge(image, at, axes));
    }
    return to_color(image, decode(image, words, real), real);
}

// A coordinate in pixels, within the first repetition of the image.
static float3 to_pixels(uint sampler, float3 at, float3 size) {
    if ((sampler & ADDRESSING) == CLK_ADDRESS_REPEAT) at -= floor(at);
    if ((sampler & ADDRESSING) == CLK_ADDRESS_MIRRORED_REPEAT) at = fabs(at - 2 * rint(0.5f * at));
    return sampler & CLK_NORMALIZED_COORDS_TRUE ? at * size : at;
}

// Gives decoded channels. A loop serves both filters, so that there is little to inline before the sampler is known.
static uint4 sample_level(Image image, Image level, uint sampler, float3 coordinate, int3 axes, bool real) {
    bool linear = real && (sampler & CLK_FILTER_LINEAR);
    bool repeats = (sampler & ADDRESSING) == CLK_ADDRESS_REPEAT, bordered = (sampler & ADDRESSING) == CLK_ADDRESS_CLAMP;
    int3 size = size_of(level);
    float3 at = to_pixels(sampler, coordinate, convert_float3(size));
    if (linear) at -= 0.5f;
    at = axes == SPACE ? at : rint(coordinate);

    // Beyond the pixels next to the image nothing changes, and this keeps the conversion in range.
    at = clamp(at, (float3)-1, convert_float3(size));
    float3 whole = floor(at), fraction = at - whole;
    int3 low = convert_int3(whole);

    int corners = !linear ? 1 : axes.z == SPACE ? 8 : axes.y == SPACE ? 4 : 2;
    float4 sum = 0;
    for (int corner = 0; corner < corners; corner++) {
        int3 side = (int3)corner >> (int3)(0, 1, 2) & 1, pixel = low + side;
        if (repeats) pixel = axes != SPACE ? pixel : pixel < 0 ? size - 1 : pixel >= size ? 0 : pixel;
        int3 within = clamp_to_edge(level, pixel, axes);
        uint4 words = load_words(image, level, within);
        if (bordered && any((within != pixel) & (axes == SPACE))) words = 0;
        float4 value = as_float4(decode(image, words, real));

        float3 shares = side == 0 ? 1 - fraction : fraction;
        float weight = shares.x;
        if (axes.y == SPACE) weight *= shares.y;
        if (axes.z == SPACE) weight *= shares.z;
        sum = !linear ? value : corner == 0 ? value * weight : mad(value, (float4)weight, sum);
    }
    return as_uint4(sum);
}

static uint4 sample(Image image, uint sampler, float3 at, int3 axes, bool real) {
    return to_color(image, sample_level(image, image, sampler, at, axes, real), real);
}

static uint4 sample_mipmap(Image image, uint sampler, float3 at, float detail, int3 axes, bool real) {
    bool blends = real && (sampler & MIP_FILTER_LINEAR);
    detail = min(clamp(detail, LEAST_DETAIL(sampler), MOST_DETAIL(sampler)), (float)(image->levels - 1));
    float first = blends ? floor(detail) : rint(detail);
    uint4 decoded = sample_level(image, image + (int)first, sampler, at, axes, real);
    if (blends && detail != first) {
        uint4 coarser = sample_level(image, image + (int)first + 1, sampler, at, axes, real);
        decoded = as_uint4(mix(as_float4(decoded), as_float4(coarser), detail - first));
    }
    return to_color(image, decoded, real);
}

// The level at which the longer of the two steps covers one pixel.
static float detail_of(Image image, float3 along_x, float3 along_y) {
    float3 size = convert_float3(size_of(image));
    along_x *= size;
    along_y *= size;
    return 0.5f * log2(max(dot(along_x, along_x), dot(along_y, along_y)));
}

// X(..., suffix, colour type, whether it is real, how it comes from the bits)
#define EACH_COLOR(EACH_IMAGE, X) \
    EACH_IMAGE(X, f, float4, true, as_float4) EACH_IMAGE(X, h, half4, true, AS_HALVES) \
    EACH_IMAGE(X, i, int4, false, as_int4) EACH_IMAGE(X, ui, uint4, false, as_uint4)
#define AS_HALVES(bits) convert_half4(as_float4(bits))
#define AS_DEPTH(bits) as_float4(bits).x

// Without a sampler, a coordinate outside the image has no defined result, and the border costs least.
#define UNSAMPLED_READ(access, type, shape, n, suffix, color, real, FROM_BITS) \
    color read_image##suffix(access type image, int##n at) { \
        return FROM_BITS(read_pixel(IMAGE(image), CLK_ADDRESS_CLAMP, SPREAD_##shape(int3, at), AXES_##shape, real)); \
    }

#define UNSAMPLED_READS(type, shape, n, layer, m, ...) \
    UNSAMPLED_READ(read_only, type, shape, n, __VA_ARGS__) UNSAMPLED_READ(read_write, type, shape, n, __VA_ARGS__)

#define READS(type, shape, n, layer, m, suffix, color, real, FROM_BITS) \
    UNSAMPLED_READS(type, shape, n, layer, m, suffix, color, real, FROM_BITS) \
    color read_image##suffix(read_only type image, sampler_t sampler, int##n at) { \
        int3 spread = SPREAD_##shape(int3, at); \
        return FROM_BITS(read_pixel(IMAGE(image), __weft_bits(sampler), spread, AXES_##shape, real)); \
    } \
    color read_image##suffix(read_only type image, sampler_t sampler, float##n at) { \
        return FROM_BITS(sample(IMAGE(image), __weft_bits(sampler), SPREAD_##shape(float3, at), AXES_##shape, real)); \
    } \
    color read_image##suffix(read_only type image, sampler_t sampler, float##n at, float detail) { \
        float3 spread = SPREAD_##shape(float3, at); \
        return FROM_BITS(sample_mipmap(IMAGE(image), __weft_bits(sampler), spread, detail, AXES_##shape, real)); \
    } \
    color read_image##suffix(read_only type image, sampler_t sampler, float##n at, float##m dx, float##m dy) { \
        float detail = detail_of(IMAGE(image), SPREAD_##layer(float3, dx), SPREAD_##layer(float3, dy)); \
        return read_image##suffix(image, sampler, at, detail); \
    }

EACH_COLOR(EACH_COLOR_IMAGE, READS)
EACH_COLOR(BUFFER_IMAGE, UNSAMPLED_READS)
EACH_DEPTH_IMAGE(READS, f, float, true, AS_DEPTH)
