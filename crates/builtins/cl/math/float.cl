// The math functions for float.

#define REAL_BITS 32
#include "functions.h"
#include "quick.h"
