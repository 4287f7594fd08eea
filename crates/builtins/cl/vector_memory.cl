// Loads and stores of vectors at the alignment of their elements, and of floats that are stored as halves.

#include "types.h"

#define LOAD_ELEMENT(index, component) p[index]
#define STORE_ELEMENT(index, component) p[index] = data.component

#define LOAD(n, T, space) \
    T##n vload##n(size_t offset, const space T *p) { \
        p += offset * n; \
        return (T##n)(ELEMENTS(n, LOAD_ELEMENT)); \
    }

#define STORE(n, T) \
    void vstore##n(T##n data, size_t offset, T *p) { \
        p += offset * n; \
        ELEMENTS(n, STORE_ELEMENT); \
    }

#define LOADS_AND_STORES(T, ...) \
    EACH_VECTOR_WIDTH(LOAD, T, ) EACH_VECTOR_WIDTH(LOAD, T, constant) EACH_VECTOR_WIDTH(STORE, T)

EACH_TYPE(LOADS_AND_STORES, )

// The aligned forms give three elements the room of four.
#define ALIGNED_STEP(n) (n == 3 ? 4 : n)

#define LOAD_HALVES(n, space) \
    float##n vload_half##n(size_t offset, const space half *p) { return convert_float##n(vload##n(offset, p)); } \
    float##n vloada_half##n(size_t offset, const space half *p) { \
        return vload_half##n(0, p + offset * ALIGNED_STEP(n)); \
    }

#define HALF_LOADS(space) \
    float vload_half(size_t offset, const space half *p) { return p[offset]; } \
    float vloada_half(size_t offset, const space half *p) { return p[offset]; } \
    EACH_VECTOR_WIDTH(LOAD_HALVES, space)

HALF_LOADS()
HALF_LOADS(constant)

#define STORE_HALVES(n, T, rounding) \
    void vstore_half##n##rounding(T##n data, size_t offset, half *p) { \
        vstore##n(convert_half##n##rounding(data), offset, p); \
    } \
    void vstorea_half##n##rounding(T##n data, size_t offset, half *p) { \
        vstore_half##n##rounding(data, 0, p + offset * ALIGNED_STEP(n)); \
    }

#define HALF_STORES(rounding, T) \
    void vstore_half##rounding(T data, size_t offset, half *p) { p[offset] = convert_half##rounding(data); } \
    void vstorea_half##rounding(T data, size_t offset, half *p) { vstore_half##rounding(data, offset, p); } \
    EACH_VECTOR_WIDTH(STORE_HALVES, T, rounding)

EACH_ROUNDING(HALF_STORES, float)
EACH_ROUNDING(HALF_STORES, double)
