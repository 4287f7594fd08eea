// Inverse trigonometric functions. `in_pi` asks for the angle as a multiple of pi, whose landmarks are then exact.

static real half_turn(bool in_pi) { return in_pi ? ONE : PI; }
static real from_radians(real angle, bool in_pi) { return in_pi ? angle * INVERSE_PI : angle; }

// asin(a) for a < 1/2, and beyond that acos(a) / 2, which is the arc sine of sqrt((1 - a) / 2).
static real folded_asin(real a, bool in_pi) {
    real z = a < 0.5f ? a * a : muladd(a, -0.5f, 0.5f);
    real s = a < 0.5f ? a : sqrt(z);
    return from_radians(muladd(asin_tail(z), s * z, s), in_pi);
}

static real arc_sine(real x, bool in_pi) {
    real angle = folded_asin(fabs(x), in_pi);
    return copysign(fabs(x) < 0.5f ? angle : muladd(angle, -2, half_turn(in_pi) / 2), x);
}

static real arc_cosine(real x, bool in_pi) {
    real angle = copysign(folded_asin(fabs(x), in_pi), x);
    return fabs(x) < 0.5f ? half_turn(in_pi) / 2 - angle : muladd(angle, 2, x < 0 ? half_turn(in_pi) : ZERO);
}

ELEMENTWISE real asin(real x) { return arc_sine(x, false); }
ELEMENTWISE real acos(real x) { return arc_cosine(x, false); }
ELEMENTWISE real asinpi(real x) { return arc_sine(x, true); }
ELEMENTWISE real acospi(real x) { return arc_cosine(x, true); }

// The angle of a point in the first quadrant whose coordinates have a normal sum, or just one infinity.
static real first_quadrant_angle(real y, real x, bool in_pi) {
    bool steep = y > x;
    real small = steep ? x : y, large = steep ? y : x;
    // Measuring from the diagonal where that is nearer halves the polynomial, and needs no second division.
    bool diagonal = small > large * TAN_PI_8;
    real t = (diagonal ? small - large : small) / (diagonal ? small + large : large), z = t * t;
    real angle = from_radians(muladd(atan_tail(z), t * z, t), in_pi);
    angle = diagonal ? angle + half_turn(in_pi) / 4 : angle;
    return steep ? half_turn(in_pi) / 2 - angle : angle;
}

static real angle_of(real y, real x, bool in_pi) {
    real up = fabs(y), across = fabs(x), sum = up + across;
    if (RARE(outside(sum, SMALLEST_NORMAL, INFINITE))) {
        bool both_infinite = (up == INFINITE) & (across == INFINITE);
        real scale = sum < 1 ? power_of_two(DENORMAL_SHIFT) : 0.5f;
        up = both_infinite ? ONE : up * scale;
        across = both_infinite | (sum == 0) ? ONE : across * scale;
    }
    real angle = first_quadrant_angle(up, across, in_pi);
    return copysign(has_sign(x) ? half_turn(in_pi) - angle : angle, y);
}

ELEMENTWISE real atan(real x) { return copysign(first_quadrant_angle(fabs(x), 1, false), x); }
ELEMENTWISE real atanpi(real x) { return copysign(first_quadrant_angle(fabs(x), 1, true), x); }
ELEMENTWISE real atan2(real y, real x) { return angle_of(y, x, false); }
ELEMENTWISE real atan2pi(real y, real x) { return angle_of(y, x, true); }
