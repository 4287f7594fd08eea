// Images as the built-ins see them.

#ifndef IMAGE_DESCRIPTOR_H
#define IMAGE_DESCRIPTOR_H

// The same as ir::image::Descriptor, where the fields are explained.
typedef struct {
    uint channel_order, channel_type;
    global uchar *pixels;
    int width, height, depth, levels;
    ulong row_pitch, slice_pitch;
} Descriptor;

typedef constant Descriptor *Image;

#define IMAGE(image) ((Image)__weft_bits(image))

// Every kind of image has three axes, each in one of these roles. The layers of an array lie along the third.
enum { ABSENT, SPACE, LAYERS };

// The roles of the axes, and how a coordinate c of the language is spread over them as a vector of type V.
#define AXES_LINE (int3)(SPACE, ABSENT, ABSENT)
#define AXES_LINES (int3)(SPACE, ABSENT, LAYERS)
#define AXES_PLANE (int3)(SPACE, SPACE, ABSENT)
#define AXES_PLANES (int3)(SPACE, SPACE, LAYERS)
#define AXES_VOLUME (int3)(SPACE, SPACE, SPACE)
#define SPREAD_LINE(V, c) (V)(c, 0, 0)
#define SPREAD_LINES(V, c) (V)(c.x, 0, c.y)
#define SPREAD_PLANE(V, c) (V)(c, 0)
#define SPREAD_PLANES(V, c) c.xyz
#define SPREAD_VOLUME(V, c) c.xyz

// X(type, shape, width of a coordinate, shape of one layer, width of a gradient, ...). Buffer images stand apart,
// as they have neither samplers nor levels.
#define EACH_COLOR_IMAGE(X, ...) \
    X(image1d_t, LINE, , LINE, , __VA_ARGS__) \
    X(image1d_array_t, LINES, 2, LINE, , __VA_ARGS__) \
    X(image2d_t, PLANE, 2, PLANE, 2, __VA_ARGS__) \
    X(image2d_array_t, PLANES, 4, PLANE, 2, __VA_ARGS__) \
    X(image3d_t, VOLUME, 4, VOLUME, 4, __VA_ARGS__)
#define EACH_DEPTH_IMAGE(X, ...) \
    X(image2d_depth_t, PLANE, 2, PLANE, 2, __VA_ARGS__) \
    X(image2d_array_depth_t, PLANES, 4, PLANE, 2, __VA_ARGS__)
#define BUFFER_IMAGE(X, ...) X(image1d_buffer_t, LINE, , LINE, , __VA_ARGS__)

static inline int3 size_of(Image level) { return (int3)(level->width, level->height, level->depth); }

static inline Image level_of(Image image, int level) { return image + clamp(level, 0, image->levels - 1); }

static inline bool is_inside(Image level, int3 at, int3 axes) {
    return all((as_uint3(at) < as_uint3(size_of(level))) | (axes == ABSENT));
}

#endif
