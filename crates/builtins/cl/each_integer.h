// Includes the file that BODY names once for each integer type T.

#define T char
#include BODY
#undef T

#define T uchar
#include BODY
#undef T

#define T short
#include BODY
#undef T

#define T ushort
#include BODY
#undef T

#define T int
#include BODY
#undef T

#define T uint
#include BODY
#undef T

#define T long
#include BODY
#undef T

#define T ulong
#include BODY
#undef T
