// How pixels are stored.
//
// A pixel goes through three forms: the words in memory, its channels in their stored order, and a colour. The format
// is a constant when a kernel is launched, so every look-up in these tables and every branch on one folds away.

#ifndef IMAGE_FORMAT_H
#define IMAGE_FORMAT_H

#include "descriptor.h"

enum { UNORM, SNORM, UNSIGNED_INTEGER, SIGNED_INTEGER, FLOATING };

typedef struct {
    uchar encoding;
    // The size of a channel, or of the whole pixel if it is packed.
    uchar bytes;
    uchar packed;
    // The number of bits in each channel, and the place of its lowest bit in the pixel.
    uchar4 widths, shifts;
} ChannelType;

#define WHOLE(encoding, bits) {encoding, bits / 8, false, (uchar4)(bits), (uchar4)(0, bits, 2 * bits, 3 * bits)}
#define PACKED(bytes, widths, shifts) {UNORM, bytes, true, (uchar4)widths, (uchar4)shifts}

// The types that not every version of the language has a macro for.
enum { UNORM_INT_101010_2 = 0x10E0, UNORM_INT_2_101010 = 0x10E5 };

#define TYPE(name) [name - CLK_SNORM_INT8]

static constant ChannelType channel_types[] = {
    TYPE(CLK_SNORM_INT8) = WHOLE(SNORM, 8),
    TYPE(CLK_SNORM_INT16) = WHOLE(SNORM, 16),
    TYPE(CLK_UNORM_INT8) = WHOLE(UNORM, 8),
    TYPE(CLK_UNORM_INT16) = WHOLE(UNORM, 16),
    TYPE(CLK_UNORM_SHORT_565) = PACKED(2, (5, 6, 5, 1), (11, 5, 0, 0)),
    TYPE(CLK_UNORM_SHORT_555) = PACKED(2, (5, 5, 5, 1), (10, 5, 0, 15)),
    TYPE(CLK_UNORM_INT_101010) = PACKED(4, (10, 10, 10, 2), (20, 10, 0, 30)),
    TYPE(UNORM_INT_101010_2) = PACKED(4, (10, 10, 10, 2), (22, 12, 2, 0)),
    TYPE(UNORM_INT_2_101010) = PACKED(4, (2, 10, 10, 10), (30, 20, 10, 0)),
    TYPE(CLK_SIGNED_INT8) = WHOLE(SIGNED_INTEGER, 8),
    TYPE(CLK_SIGNED_INT16) = WHOLE(SIGNED_INTEGER, 16),
    TYPE(CLK_SIGNED_INT32) = WHOLE(SIGNED_INTEGER, 32),
    TYPE(CLK_UNSIGNED_INT8) = WHOLE(UNSIGNED_INTEGER, 8),
    TYPE(CLK_UNSIGNED_INT16) = WHOLE(UNSIGNED_INTEGER, 16),
    TYPE(CLK_UNSIGNED_INT32) = WHOLE(UNSIGNED_INTEGER, 32),
    TYPE(CLK_HALF_FLOAT) = WHOLE(FLOATING, 16),
    TYPE(CLK_FLOAT) = WHOLE(FLOATING, 32),
};

// What an element of a colour or of the channels may be, besides one of the other's four.
enum { ZERO = 4, ONE };

typedef struct {
    uchar channels;
    uchar srgb;
    // The channel that each of red, green, blue and alpha is read from, and the reverse.
    uchar4 to_color, to_channels;
} ChannelOrder;

#define ORDER(name) [name - CLK_R]
#define LINEAR(channels, to_color, to_channels) {channels, false, (uchar4)to_color, (uchar4)to_channels}
#define SRGB(channels, to_color, to_channels) {channels, true, (uchar4)to_color, (uchar4)to_channels}

// For the orders that end in x, the specification and its conformance suite differ on the border's alpha, and for Rx
// and RGx on the number of channels. These follow the suite, which also wants alpha stored in sRGBx's unused byte.
static constant ChannelOrder channel_orders[] = {
    ORDER(CLK_R) = LINEAR(1, (0, ZERO, ZERO, ONE), (0, ZERO, ZERO, ZERO)),
    ORDER(CLK_Rx) = LINEAR(1, (0, ZERO, ZERO, ONE), (0, ZERO, ZERO, ZERO)),
    ORDER(CLK_DEPTH) = LINEAR(1, (0, ZERO, ZERO, ONE), (0, ZERO, ZERO, ZERO)),
    ORDER(CLK_A) = LINEAR(1, (ZERO, ZERO, ZERO, 0), (3, ZERO, ZERO, ZERO)),
    ORDER(CLK_INTENSITY) = LINEAR(1, (0, 0, 0, 0), (0, ZERO, ZERO, ZERO)),
    ORDER(CLK_LUMINANCE) = LINEAR(1, (0, 0, 0, ONE), (0, ZERO, ZERO, ZERO)),
    ORDER(CLK_RG) = LINEAR(2, (0, 1, ZERO, ONE), (0, 1, ZERO, ZERO)),
    ORDER(CLK_RGx) = LINEAR(2, (0, 1, ZERO, ONE), (0, 1, ZERO, ZERO)),
    ORDER(CLK_RA) = LINEAR(2, (0, ZERO, ZERO, 1), (0, 3, ZERO, ZERO)),
    ORDER(CLK_RGB) = LINEAR(3, (0, 1, 2, ONE), (0, 1, 2, ZERO)),
    ORDER(CLK_RGBx) = LINEAR(4, (0, 1, 2, ONE), (0, 1, 2, ZERO)),
    ORDER(CLK_RGBA) = LINEAR(4, (0, 1, 2, 3), (0, 1, 2, 3)),
    ORDER(CLK_BGRA) = LINEAR(4, (2, 1, 0, 3), (2, 1, 0, 3)),
    ORDER(CLK_ARGB) = LINEAR(4, (1, 2, 3, 0), (3, 0, 1, 2)),
    ORDER(CLK_ABGR) = LINEAR(4, (3, 2, 1, 0), (3, 2, 1, 0)),
    ORDER(CLK_sRGB) = SRGB(3, (0, 1, 2, ONE), (0, 1, 2, ZERO)),
    ORDER(CLK_sRGBx) = SRGB(4, (0, 1, 2, ONE), (0, 1, 2, 3)),
    ORDER(CLK_sRGBA) = SRGB(4, (0, 1, 2, 3), (0, 1, 2, 3)),
    ORDER(CLK_sBGRA) = SRGB(4, (2, 1, 0, 3), (2, 1, 0, 3)),
};

static inline constant ChannelType *type_of(Image image) {
    return &channel_types[image->channel_type - CLK_SNORM_INT8];
}

static inline constant ChannelOrder *order_of(Image image) { return &channel_orders[image->channel_order - CLK_R]; }

static inline uint pixel_bytes(Image image) {
    constant ChannelType *type = type_of(image);
    return type->packed ? type->bytes : type->bytes * order_of(image)->channels;
}

static inline bool is_signed(constant ChannelType *type) {
    return type->encoding == SNORM || type->encoding == SIGNED_INTEGER;
}

// All the bits of each channel, and its highest value.
static inline uint4 masks_of(constant ChannelType *type) { return (uint4)~0u >> (32 - convert_uint4(type->widths)); }
static inline uint4 highest_of(constant ChannelType *type) { return masks_of(type) >> (uint)is_signed(type); }

static inline uint pick(uint4 elements, uchar source, uint one) {
    uint2 pair = source & 2 ? elements.hi : elements.lo;
    return source == ZERO ? 0 : source == ONE ? one : source & 1 ? pair.y : pair.x;
}

static inline uint4 rearrange(uint4 elements, uchar4 sources, uint one) {
    return (uint4)(pick(elements, sources.x, one), pick(elements, sources.y, one), pick(elements, sources.z, one),
                   pick(elements, sources.w, one));
}

// The address of a pixel. The place within a slice fits 32 bits, which halves the cost of a gather.
static inline global uchar *address_of(Image image, Image level, int3 at) {
    uint bytes = pixel_bytes(image);
    int index = at.y * (int)(level->row_pitch / bytes) + at.x;
    return level->pixels + at.z * level->slice_pitch + (long)index * bytes;
}

#endif
