// Includes the file that BODY names once for each floating-point type T.

#define T half
#include BODY
#undef T

#define T float
#include BODY
#undef T

#define T double
#include BODY
#undef T
