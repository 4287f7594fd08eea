// shuffle and shuffle2. With the usual constant mask, the table that they index dissolves into its elements.

#include "types.h"

#define PICK(index, component) table[mask.component % (sizeof(table) / sizeof(table[0]))]

#define SHUFFLES(T, from, to) \
    T##to shuffle(T##from x, VECTOR(UNSIGNED(T), to) mask) { \
        T table[from]; \
        vstore##from(x, 0, table); \
        return (T##to)(ELEMENTS(to, PICK)); \
    } \
    T##to shuffle2(T##from x, T##from y, VECTOR(UNSIGNED(T), to) mask) { \
        T table[2 * from]; \
        vstore##from(x, 0, table); \
        vstore##from(y, 1, table); \
        return (T##to)(ELEMENTS(to, PICK)); \
    }

#define TO_EACH_WIDTH(T, from) SHUFFLES(T, from, 2) SHUFFLES(T, from, 4) SHUFFLES(T, from, 8) SHUFFLES(T, from, 16)
#define FROM_EACH_WIDTH(T, ...) TO_EACH_WIDTH(T, 2) TO_EACH_WIDTH(T, 4) TO_EACH_WIDTH(T, 8) TO_EACH_WIDTH(T, 16)

EACH_TYPE(FROM_EACH_WIDTH, )
