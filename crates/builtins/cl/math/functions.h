// Every math function, for the type that REAL_BITS selects. Each part builds on those before it.

#include "real.h"
#include "coefficients.h"

#include "exact.h"
#include "remainder.h"
#include "root.h"
#include "exponential.h"
#include "logarithm.h"
#include "power.h"
#include "trigonometric.h"
#include "arc.h"
#include "special.h"
