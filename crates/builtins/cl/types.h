// Facts about the scalar types, and the means to write a built-in once for all of them.
//
// A short definition is a macro that is handed to one of the EACH_ lists. A family of longer ones is a file that names
// itself as BODY and includes each_integer.h or each_float.h, which include it again with T set to each type in turn.

#ifndef TYPES_H
#define TYPES_H

#define JOIN(a, b) JOIN_EXPANDED(a, b)
#define JOIN_EXPANDED(a, b) a##b

// The kind (signed, unsigned or float), the integer types of the same size, and the lowest and highest values.
#define FACTS_char   s, char,  uchar,  CHAR_MIN,  CHAR_MAX
#define FACTS_uchar  u, char,  uchar,  0,         UCHAR_MAX
#define FACTS_short  s, short, ushort, SHRT_MIN,  SHRT_MAX
#define FACTS_ushort u, short, ushort, 0,         USHRT_MAX
#define FACTS_int    s, int,   uint,   INT_MIN,   INT_MAX
#define FACTS_uint   u, int,   uint,   0,         UINT_MAX
#define FACTS_long   s, long,  ulong,  LONG_MIN,  LONG_MAX
#define FACTS_ulong  u, long,  ulong,  0,         ULONG_MAX
#define FACTS_half   f, short, ushort, -INFINITY, INFINITY
#define FACTS_float  f, int,   uint,   -INFINITY, INFINITY
#define FACTS_double f, long,  ulong,  -INFINITY, INFINITY

#define FACT(COLUMN, type) FACT_OF_ROW(COLUMN, FACTS_##type)
#define FACT_OF_ROW(COLUMN, ...) COLUMN(__VA_ARGS__)
#define COLUMN_0(a, b, c, d, e) a
#define COLUMN_1(a, b, c, d, e) b
#define COLUMN_2(a, b, c, d, e) c
#define COLUMN_3(a, b, c, d, e) d
#define COLUMN_4(a, b, c, d, e) e

#define KIND(type) FACT(COLUMN_0, type)
#define SIGNED(type) FACT(COLUMN_1, type)
#define UNSIGNED(type) FACT(COLUMN_2, type)
#define LOWEST(type) ((type)(FACT(COLUMN_3, type)))
#define HIGHEST(type) ((type)(FACT(COLUMN_4, type)))
#define BITS(type) (8 * (uint)sizeof(type))

// These three also work in #if.
#define IS(type, other) (JOIN(NUMBER_, type) == NUMBER_##other)
#define IS_FLOAT(type) (JOIN(NUMBER_, type) >= NUMBER_half)
#define IS_SIGNED(type) (JOIN(NUMBER_, type) <= NUMBER_long)
#define NUMBER_char 1
#define NUMBER_short 2
#define NUMBER_int 3
#define NUMBER_long 4
#define NUMBER_uchar 5
#define NUMBER_ushort 6
#define NUMBER_uint 7
#define NUMBER_ulong 8
#define NUMBER_half 9
#define NUMBER_float 10
#define NUMBER_double 11

#define VECTOR(type, n) JOIN(type, n)
#define AS(type, x) JOIN(as_, type)(x)

// The intrinsic for the type's kind: BY_KIND(uint, min) is __weft_umin.
#define BY_KIND(type, operation) JOIN(__weft_, JOIN(KIND(type), operation))

#define EACH_INTEGER(X, ...) \
    X(char, __VA_ARGS__) X(uchar, __VA_ARGS__) X(short, __VA_ARGS__) X(ushort, __VA_ARGS__) \
    X(int, __VA_ARGS__) X(uint, __VA_ARGS__) X(long, __VA_ARGS__) X(ulong, __VA_ARGS__)
#define EACH_FLOAT(X, ...) X(half, __VA_ARGS__) X(float, __VA_ARGS__) X(double, __VA_ARGS__)
#define EACH_TYPE(X, ...) EACH_INTEGER(X, __VA_ARGS__) EACH_FLOAT(X, __VA_ARGS__)

#define EACH_VECTOR_WIDTH(X, ...) \
    X(2, __VA_ARGS__) X(3, __VA_ARGS__) X(4, __VA_ARGS__) X(8, __VA_ARGS__) X(16, __VA_ARGS__)
// The scalar comes first, with an empty width.
#define EACH_WIDTH(X, ...) X(, __VA_ARGS__) EACH_VECTOR_WIDTH(X, __VA_ARGS__)

// The suffixes of conversions, starting with the empty one.
#define EACH_ROUNDING(X, ...) \
    X(, __VA_ARGS__) X(_rte, __VA_ARGS__) X(_rtz, __VA_ARGS__) X(_rtp, __VA_ARGS__) X(_rtn, __VA_ARGS__)

// X(index, component) for each element of a vector, with commas between.
#define ELEMENTS(n, X) ELEMENTS_##n(X)
#define ELEMENTS_2(X) X(0, s0), X(1, s1)
#define ELEMENTS_3(X) ELEMENTS_2(X), X(2, s2)
#define ELEMENTS_4(X) ELEMENTS_3(X), X(3, s3)
#define ELEMENTS_8(X) ELEMENTS_4(X), X(4, s4), X(5, s5), X(6, s6), X(7, s7)
#define ELEMENTS_16(X) \
    ELEMENTS_8(X), X(8, s8), X(9, s9), X(10, sa), X(11, sb), X(12, sc), X(13, sd), X(14, se), X(15, sf)

#endif
