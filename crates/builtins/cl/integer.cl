// The integer functions, with the extended bit operations and the dot products of bytes.

#ifndef T

#include "types.h"

#define U UNSIGNED(T)
#define BODY "integer.cl"
#include "each_integer.h"

// The functions that go through a type twice as wide.
#define WIDENING(narrow, wide) \
    ELEMENTWISE wide upsample(narrow high, UNSIGNED(narrow) low) { \
        return (UNSIGNED(wide))high << BITS(narrow) | low; \
    } \
    ELEMENTWISE narrow mad_sat(narrow a, narrow b, narrow c) { return convert_##narrow##_sat((wide)a * b + c); }

WIDENING(char, short)
WIDENING(uchar, ushort)
WIDENING(short, int)
WIDENING(ushort, uint)
WIDENING(int, long)
WIDENING(uint, ulong)

ELEMENTWISE ulong mad_sat(ulong a, ulong b, ulong c) {
    ulong sum = add_sat(a * b, c);
    return mul_hi(a, b) != 0 ? ULONG_MAX : sum;
}

ELEMENTWISE long mad_sat(long a, long b, long c) {
    ulong low = (ulong)a * (ulong)b + (ulong)c;
    long high = mul_hi(a, b) + (c >> 63) + (low < (ulong)c);
    long limit = (high >> 63) ^ LONG_MAX;
    return high == (long)low >> 63 ? (long)low : limit;
}

// Operands past 24 bits are the implementation's to define, and a plain product keeps an index easy to analyse.
#define PRODUCTS_24(type) \
    ELEMENTWISE type mul24(type a, type b) { return a * b; } \
    ELEMENTWISE type mad24(type a, type b, type c) { return a * b + c; }

PRODUCTS_24(int)
PRODUCTS_24(uint)

// The bytes of a word as elements of a vector. Shifts keep every step at 32 bits, which suits vector lanes.
static int4 unpack_s(uint word) { return as_int4((uint4)word << (uint4)(24, 16, 8, 0)) >> 24; }
static int4 unpack_u(uint word) { return as_int4((uint4)word >> (uint4)(0, 8, 16, 24) & 0xffu); }

static int sum_of_products(int4 a, int4 b) {
    int4 products = a * b;
    return products.x + products.y + products.z + products.w;
}

#define DOT_PRODUCTS(result, first, second, first_kind, second_kind) \
    result dot(first a, second b) { return sum_of_products(convert_int4(a), convert_int4(b)); } \
    result dot_acc_sat(first a, second b, result sum) { return add_sat(dot(a, b), sum); } \
    result dot_4x8packed_##first_kind##second_kind##_##result(uint a, uint b) { \
        return sum_of_products(unpack_##first_kind(a), unpack_##second_kind(b)); \
    } \
    result dot_acc_sat_4x8packed_##first_kind##second_kind##_##result(uint a, uint b, result sum) { \
        return add_sat(dot_4x8packed_##first_kind##second_kind##_##result(a, b), sum); \
    }

DOT_PRODUCTS(uint, uchar4, uchar4, u, u)
DOT_PRODUCTS(int, char4, char4, s, s)
DOT_PRODUCTS(int, uchar4, char4, u, s)
DOT_PRODUCTS(int, char4, uchar4, s, u)

#else

#if IS_SIGNED(T)
ELEMENTWISE U abs(T x) { return __weft_abs(x); }
#else
ELEMENTWISE U abs(T x) { return x; }
#endif

ELEMENTWISE T min(T x, OR_SCALAR T y) { return BY_KIND(T, min)(x, y); }
ELEMENTWISE T max(T x, OR_SCALAR T y) { return BY_KIND(T, max)(x, y); }
ELEMENTWISE T clamp(T x, OR_SCALAR T low, OR_SCALAR T high) { return min(max(x, low), high); }
ELEMENTWISE U abs_diff(T x, T y) { return (U)max(x, y) - (U)min(x, y); }

ELEMENTWISE T add_sat(T x, T y) { return BY_KIND(T, addsat)(x, y); }
ELEMENTWISE T sub_sat(T x, T y) { return BY_KIND(T, subsat)(x, y); }

// x + y is twice the bits that both have plus those that one has.
ELEMENTWISE T hadd(T x, T y) { return (x & y) + ((x ^ y) >> 1); }
ELEMENTWISE T rhadd(T x, T y) { return (x | y) - ((x ^ y) >> 1); }

ELEMENTWISE T mul_hi(T x, T y) { return BY_KIND(T, mulhi)(x, y); }
ELEMENTWISE T mad_hi(T a, T b, T c) { return (U)mul_hi(a, b) + (U)c; }

ELEMENTWISE T clz(T x) { return __weft_clz(x); }
SINCE(200) ELEMENTWISE T ctz(T x) { return __weft_ctz(x); }
ELEMENTWISE T popcount(T x) { return __weft_popcount(x); }
ELEMENTWISE T rotate(T x, T count) { return __weft_rotl(x, count); }
ELEMENTWISE T bit_reverse(T x) { return __weft_bitreverse(x); }

ELEMENTWISE U bitfield_extract_unsigned(T base, OR_SCALAR uint offset, OR_SCALAR uint count) {
    U mask = count == 0 ? 0 : HIGHEST(U) >> (BITS(T) - count);
    return (U)base >> offset & mask;
}

ELEMENTWISE SIGNED(T) bitfield_extract_signed(T base, OR_SCALAR uint offset, OR_SCALAR uint count) {
    SIGNED(T) at_top = (U)base << (BITS(T) - offset - count);
    return count == 0 ? 0 : at_top >> (BITS(T) - count);
}

ELEMENTWISE T bitfield_insert(T base, T insert, OR_SCALAR uint offset, OR_SCALAR uint count) {
    U field = bitfield_extract_unsigned(HIGHEST(U), 0u, count) << offset;
    return bitselect((U)base, (U)((U)insert << offset), field);
}

#endif
