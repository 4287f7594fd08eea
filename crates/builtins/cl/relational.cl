// The relational functions.

#include "types.h"

#define COMPARISONS(T, least_normal) \
    RELATIONAL int isequal(T x, T y) { return x == y; } \
    RELATIONAL int isnotequal(T x, T y) { return x != y; } \
    RELATIONAL int isgreater(T x, T y) { return x > y; } \
    RELATIONAL int isgreaterequal(T x, T y) { return x >= y; } \
    RELATIONAL int isless(T x, T y) { return x < y; } \
    RELATIONAL int islessequal(T x, T y) { return x <= y; } \
    RELATIONAL int islessgreater(T x, T y) { return (x < y) | (x > y); } \
    RELATIONAL int isordered(T x, T y) { return (x == x) & (y == y); } \
    RELATIONAL int isunordered(T x, T y) { return (x != x) | (y != y); } \
    RELATIONAL int isnan(T x) { return x != x; } \
    RELATIONAL int isinf(T x) { return __weft_fabs(x) == HIGHEST(T); } \
    RELATIONAL int isfinite(T x) { return __weft_fabs(x) < HIGHEST(T); } \
    RELATIONAL int isnormal(T x) { return (__weft_fabs(x) >= (T)least_normal) & isfinite(x); } \
    RELATIONAL int signbit(T x) { return AS(SIGNED(T), x) < 0; }

COMPARISONS(half, HALF_MIN)
COMPARISONS(float, FLT_MIN)
COMPARISONS(double, DBL_MIN)

#define ACROSS_ELEMENTS(name, T, op) \
    int name(T x) { return x < 0; } \
    int name(T##2 x) { return name((T)(x.x op x.y)); } \
    int name(T##3 x) { return name((T)(x.x op x.y op x.z)); } \
    int name(T##4 x) { return name(x.lo op x.hi); } \
    int name(T##8 x) { return name(x.lo op x.hi); } \
    int name(T##16 x) { return name(x.lo op x.hi); }

#define ANY_AND_ALL(T) ACROSS_ELEMENTS(any, T, |) ACROSS_ELEMENTS(all, T, &)

ANY_AND_ALL(char)
ANY_AND_ALL(short)
ANY_AND_ALL(int)
ANY_AND_ALL(long)

// The operator has the same two rules: a scalar condition is tested for zero, and an element for its top bit.
#define SELECT(n, T) \
    T##n select(T##n a, T##n b, VECTOR(SIGNED(T), n) c) { return c ? b : a; } \
    T##n select(T##n a, T##n b, VECTOR(UNSIGNED(T), n) c) { return AS(VECTOR(SIGNED(T), n), c) ? b : a; }

#define SELECTIONS(T, ...) \
    EACH_WIDTH(SELECT, T) \
    ELEMENTWISE T bitselect(T a, T b, T c) { \
        UNSIGNED(T) bits = AS(UNSIGNED(T), a); \
        bits ^= (bits ^ AS(UNSIGNED(T), b)) & AS(UNSIGNED(T), c); \
        return AS(T, bits); \
    }

EACH_TYPE(SELECTIONS, )
