// Square and cube roots.

ELEMENTWISE real sqrt(real x) { return __weft_sqrt(x); }

ELEMENTWISE real rsqrt(real x) {
    bool fine = __weft_has_fineestimates();
    real estimate = __weft_rsqrtestimate((float)x);
    if (REAL_BITS == 32 && __weft_has_specialfunctions()) return estimate;
    real miss = fused(-(x * estimate), estimate, 1);
    real result = muladd(estimate * (fine ? fine_rsqrt_tail(miss) : coarse_rsqrt_tail(miss)), miss, estimate);
    // A fine estimate covers all floats, and is already right for the zeros and infinities that spoil its refinement.
    if (REAL_BITS == 32 && fine) return miss == miss ? result : estimate;
    if (RARE(!(fabs(miss) < (fine ? 0x1.6p-13f : 0x1p-10f)))) result = 1 / sqrt(x);
    return result;
}

// Within an ulp, for a number in the normal range of float. Refining an estimate takes fewer cycles than the divider.
static real refined_sqrt(real x) {
    real estimate = __weft_rsqrtestimate((float)x), root = x * estimate, slope = estimate / 2;
    real miss = fused(-root, slope, 0.5f);
    root = fused(root, miss, root);
    return fused(fused(-root, root, x), fused(slope, miss, slope), root);
}

ELEMENTWISE real hypot(real x, real y) {
    bool refines = REAL_BITS == 64 && __weft_has_fineestimates();
    real square = muladd(x, x, y * y), result = refines ? refined_sqrt(square) : sqrt(square);
    if (RARE(refines ? outside(square, 0x1p-126f, 0x1p127f) : outside(square, SMALLEST_NORMAL * 16, INFINITE))) {
        int shift = square < SMALLEST_NORMAL * 16 ? BIAS * 3 / 4 : square < INFINITE ? 0 : -BIAS * 3 / 4;
        real a = x * power_of_two(shift), b = y * power_of_two(shift);
        result = sqrt(muladd(a, a, b * b)) * power_of_two(-shift);
        result = (fabs(x) == INFINITE) | (fabs(y) == INFINITE) ? INFINITE : result;
    }
    return result;
}

// Within 3.5% of a^(-1/3), because a number's bits are nearly its logarithm. The offset centres the error.
static real inverse_cbrt_estimate(real a) {
    float offset = (BIAS * 4 / 3.0f - 0.0662f) * (1 << (FRACTION_BITS + 32 - REAL_BITS));
    int high_bits = (int)(as_word(a) >> (REAL_BITS - 32));
    return as_real((word)(uint)(int)__weft_muladd((float)high_bits, -1 / 3.0f, offset) << (REAL_BITS - 32));
}

ELEMENTWISE real cbrt(real x) {
    real a = fabs(x), inverse = inverse_cbrt_estimate(a);
    if (RARE(a < SMALLEST_NORMAL))
        inverse = inverse_cbrt_estimate(a * power_of_two(DENORMAL_SHIFT)) * power_of_two(DENORMAL_SHIFT / 3);
    inverse *= inverse_cbrt_near_one(muladd(-(a * inverse), inverse * inverse, 1));
    // The root is `root * (1 - miss)^(-2/3)`, which also takes back most of the rounding in `root`.
    real root = a * inverse * inverse, miss = fused(-root, inverse, 1);
    real slope = BY_TYPE(ONE * 2 / 3, muladd(miss, ONE * 5 / 9, ONE * 2 / 3));
    return a == INFINITE ? x : copysign(muladd(root * slope, miss, root), x);
}
