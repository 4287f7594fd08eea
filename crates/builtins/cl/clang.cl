// Clang's `__builtin_` functions that OpenCL C can express. The front end has the rest.

#define SIZED_BITS(bits, T) \
    T __builtin_bitreverse##bits(T x) { return __weft_bitreverse(x); } \
    T __builtin_rotateleft##bits(T x, T count) { return __weft_rotl(x, count); } \
    T __builtin_rotateright##bits(T x, T count) { return __weft_rotl(x, (T)-count); }

SIZED_BITS(8, uchar)
SIZED_BITS(16, ushort)
SIZED_BITS(32, uint)
SIZED_BITS(64, ulong)

ushort __builtin_bswap16(ushort x) { return __weft_rotl(x, 8); }
uint __builtin_bswap32(uint x) { return __weft_rotl(x & 0x00ff00ffu, 24) | __weft_rotl(x & 0xff00ff00u, 8); }
ulong __builtin_bswap64(ulong x) { return (ulong)__builtin_bswap32(x) << 32 | __builtin_bswap32(x >> 32); }

// The functions that C names by a suffix for each type.
#define SUFFIXED(suffix, T, U) \
    T __builtin_##suffix##abs(T x) { return __weft_abs(x); } \
    int __builtin_ffs##suffix(T x) { return x ? __weft_ctz(x) + 1 : 0; } \
    int __builtin_parity##suffix(U x) { return __weft_popcount(x) & 1; }

SUFFIXED(, int, uint)
SUFFIXED(l, long, ulong)
SUFFIXED(ll, long, ulong)

#define CLASSES(T) \
    int __builtin_isnan(T x) { return isnan(x); } \
    int __builtin_isinf(T x) { return isinf(x); } \
    int __builtin_isfinite(T x) { return isfinite(x); } \
    int __builtin_isnormal(T x) { return isnormal(x); } \
    int __builtin_signbit(T x) { return signbit(x); }

CLASSES(float)
CLASSES(double)

// Memory goes by words where it can, so that a short copy between variables becomes a move between registers.
typedef uint __attribute__((aligned(1))) loose_word;

#define COPIES(space) \
    void *__builtin_memcpy(void *target, space const void *source, size_t size) { \
        for (size_t i = 0; i < size / 4; i++) ((loose_word *)target)[i] = ((space const loose_word *)source)[i]; \
        for (size_t i = size & -4; i < size; i++) ((uchar *)target)[i] = ((space const uchar *)source)[i]; \
        return target; \
    }

COPIES()
COPIES(constant)

void *__builtin_memmove(void *target, constant void *source, size_t size) {
    return __builtin_memcpy(target, source, size);
}

void *__builtin_memmove(void *target, const void *source, size_t size) {
    bool backwards = (size_t)target - (size_t)source < size;
    for (size_t i = 0; i < size; i++) {
        size_t at = backwards ? size - 1 - i : i;
        ((uchar *)target)[at] = ((const uchar *)source)[at];
    }
    return target;
}

void *__builtin_memset(void *target, int byte, size_t size) {
    for (size_t i = 0; i < size / 4; i++) ((loose_word *)target)[i] = (uchar)byte * 0x01010101u;
    for (size_t i = size & -4; i < size; i++) ((uchar *)target)[i] = byte;
    return target;
}
