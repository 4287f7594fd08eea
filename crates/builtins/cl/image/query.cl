// The size and format of an image.

#include "descriptor.h"

#define QUERY(result, name, type, value) \
    result get_image_##name(type image) { \
        Image about = IMAGE(image); \
        return value; \
    }

#define SIZES_LINE(type) QUERY(int, width, type, about->width)
#define SIZES_LINES(type) SIZES_LINE(type) LAYER_COUNT(type)
#define SIZES_PLANE(type) WIDTH_AND_HEIGHT(type) QUERY(int2, dim, type, size_of(about).xy)
#define SIZES_PLANES(type) SIZES_PLANE(type) LAYER_COUNT(type)
#define SIZES_VOLUME(type) \
    WIDTH_AND_HEIGHT(type) QUERY(int, depth, type, about->depth) QUERY(int4, dim, type, ((int4)(size_of(about), 0)))
#define WIDTH_AND_HEIGHT(type) SIZES_LINE(type) QUERY(int, height, type, about->height)
#define LAYER_COUNT(type) QUERY(size_t, array_size, type, about->depth)

#define QUERIES(type, shape, n, layer, m, access) \
    SIZES_##shape(access type) \
    QUERY(int, channel_order, access type, about->channel_order) \
    QUERY(int, channel_data_type, access type, about->channel_type)

#define QUERIES_AND_LEVELS(type, shape, n, layer, m, access) \
    QUERIES(type, shape, n, layer, m, access) QUERY(int, num_mip_levels, access type, about->levels)

#define FOR_ACCESS(access) \
    EACH_COLOR_IMAGE(QUERIES_AND_LEVELS, access) EACH_DEPTH_IMAGE(QUERIES_AND_LEVELS, access) \
    BUFFER_IMAGE(QUERIES, access)

FOR_ACCESS(read_only)
FOR_ACCESS(write_only)
FOR_ACCESS(read_write)
