// Written by coefficients.py. Change that script, not this file.

#define HORNER0(x, c) (c)
#define HORNER1(x, c, ...) muladd(HORNER0(x, __VA_ARGS__), x, c)
#define HORNER2(x, c, ...) muladd(HORNER1(x, __VA_ARGS__), x, c)
#define HORNER3(x, c, ...) muladd(HORNER2(x, __VA_ARGS__), x, c)
#define HORNER4(x, c, ...) muladd(HORNER3(x, __VA_ARGS__), x, c)
#define HORNER5(x, c, ...) muladd(HORNER4(x, __VA_ARGS__), x, c)
#define HORNER6(x, c, ...) muladd(HORNER5(x, __VA_ARGS__), x, c)
#define HORNER7(x, c, ...) muladd(HORNER6(x, __VA_ARGS__), x, c)
#define HORNER8(x, c, ...) muladd(HORNER7(x, __VA_ARGS__), x, c)

#if REAL_BITS == 32

#define PI 0x1.921fb6p+1f
#define INVERSE_PI 0x1.45f306p-2f
#define TAN_PI_8 0x1.a8279ap-2f
#define LN2 0x1.62e43p-1f
#define LOG2_E 0x1.715476p+0f
#define LOG2_10 0x1.a934fp+1f
#define LOG10_E 0x1.bcb7b2p-2f
#define LOG10_2 0x1.344136p-2f
#define SQRT_HALF 0x1.6a09e6p-1f
#define TWELFTH 0x1.555556p-4f
#define STIRLING 0x1.acfe3ap-2f
#define PI_1 0x1.921fb4p+1f
#define PI_2 0x1.4442dp-23f
#define PI_3 0x1.846988p-47f
#define LN2_1 0x1.62e4p-1f
#define LN2_2 0x1.7f7d1cp-20f
#define LOG10_2_1 0x1.344p-2f
#define LOG10_2_2 0x1.3509f6p-18f

static constant word TWO_OVER_PI[] = {
    0x00000000, 0xa2f9836e, 0x4e441529, 0xfc2757d1, 0xf534ddc0, 0xdb629599, 0x3c439041, 0xfe5163ab
};

// e^r, within 1.3e-07 on [-0.3466, 0.3466]
static real exp_near_zero(real x) {
    return HORNER5(x, 0x1p+0f, 0x1.ffffeep-1f, 0x1.fffdbep-2f, 0x1.555ce6p-3f, 0x1.573cdp-5f, 0x1.0edc38p-7f);
}

// 2^r, within 1.3e-07 on [-0.5001, 0.5001]
static real exp2_near_zero(real x) {
    return HORNER5(x, 0x1p+0f, 0x1.62e424p-1f, 0x1.ebf9b4p-3f, 0x1.c6baap-5f, 0x1.3cecd4p-7f, 0x1.5ab4fap-10f);
}

// 10^r, within 3.0e-09 on [-0.1505, 0.1505]
static real exp10_near_zero(real x) {
    return HORNER6(x, 0x1p+0f, 0x1.26bb1cp+1f, 0x1.535248p+1f, 0x1.046f7ap+1f, 0x1.2bdad2p+0f, 0x1.157c04p-1f,
        0x1.a5b27ap-3f);
}

// 2^r, within 1.4e-04 on [-0.5001, 0.5001]
static real rough_exp2_near_zero(real x) {
    return HORNER3(x, 0x1p+0f, 0x1.62fe6p-1f, 0x1.f01372p-3f, 0x1.c09b82p-5f);
}

// e^r - 1 = r + r^2 P(r), within 1.3e-08 on [-0.3466, 0.3466]
static real expm1_tail(real x) {
    return HORNER4(x, 0x1.fffffep-2f, 0x1.5554bp-3f, 0x1.555674p-5f, 0x1.122784p-7f, 0x1.6bec0cp-10f);
}

// sinh(r) = r + r^3 P(r^2), within 1.3e-08 on [0, 0.1202]
static real sinh_tail(real x) {
    return HORNER1(x, 0x1.5554bp-3f, 0x1.1227a4p-7f);
}

// cosh(r) = 1 + r^2 P(r^2), within 4.6e-11 on [0, 0.1202]
static real cosh_tail(real x) {
    return HORNER2(x, 0x1p-1f, 0x1.55548p-5f, 0x1.6d964ap-10f);
}

// log(1 + f) = f + f^2 P(f), within 2.8e-08 on [-0.25, 0.5]
static real log_tail(real x) {
    return HORNER7(x, -0x1.000014p-1f, 0x1.5555e6p-2f, -0x1.ffdd9ep-3f, 0x1.99217p-3f, -0x1.588812p-3f, 0x1.32decp-3f,
        -0x1.ee45e8p-4f, 0x1.bb70e4p-5f);
}

// log2(1 + f) = f P(f), within 1.1e-06 on [-0.25, 0.5]
static real quick_log2_factor(real x) {
    return HORNER6(x, 0x1.71548cp+0f, -0x1.7151ep-1f, 0x1.ec2942p-2f, -0x1.724016p-2f, 0x1.31705p-2f, -0x1.f0974cp-3f,
        0x1.e9e5fap-4f);
}

// log2(1 + f) = f P(f), within 5.1e-05 on [-0.25, 0.5]
static real rough_log2_factor(real x) {
    return HORNER4(x, 0x1.714f9ep+0f, -0x1.7150d8p-1f, 0x1.f40ffcp-2f, -0x1.7d0a1ep-2f, 0x1.9805fp-3f);
}

// log((2 + s) / (2 - s)) = s + s^3 TWELFTH + s^5 P(s^2), within 1.6e-09 on [0.0001, 0.1177]
static real long_log_tail(real x) {
    return HORNER1(x, 0x1.997ab2p-7f, 0x1.2f6162p-9f);
}

// 2 / (2 + s), within 1.5e-02 on [-0.3431, 0.3431]
static real long_log_slope(real x) {
    return HORNER1(x, 0x1.03d594p+0f, -0x1.03d594p-1f);
}

// (1 - r)^(-1/2) = 1 + r P(r), within 1.1e-08 on [-0.0001726, 0.0001726]
static real fine_rsqrt_tail(real x) {
    return HORNER0(x, 0x1p-1f);
}

// (1 - r)^(-1/2) = 1 + r P(r), within 7.3e-11 on [-0.0009766, 0.0009766]
static real coarse_rsqrt_tail(real x) {
    return HORNER1(x, 0x1.000008p-1f, 0x1.800012p-2f);
}

// (1 - r)^(-1/3), within 5.0e-05 on [-0.105, 0.105]
static real inverse_cbrt_near_one(real x) {
    return HORNER2(x, 0x1.ffffa6p-1f, 0x1.56ce7ep-2f, 0x1.ca8de4p-3f);
}

// sin(r) = r + r^3 P(r^2), within 8.4e-09 on [0, 2.627]
static real wide_sin_tail(real x) {
    return HORNER3(x, -0x1.555548p-3f, 0x1.110e5ap-7f, -0x1.9f5912p-13f, 0x1.5c6696p-19f);
}

// sin(r) = r + r^3 P(r^2), within 1.4e-04 on [0, 2.483]
static real rough_sin_tail(real x) {
    return HORNER1(x, -0x1.5437dep-3f, 0x1.f57f7ep-8f);
}

// sin(r) = r + r^3 P(r^2), within 6.2e-09 on [0, 0.6979]
static real sin_tail(real x) {
    return HORNER2(x, -0x1.55553ep-3f, 0x1.110478p-7f, -0x1.985e5ep-13f);
}

// cos(r) = 1 + r^2 P(r^2), within 6.4e-08 on [0, 0.6979]
static real cos_tail(real x) {
    return HORNER2(x, -0x1.ffff8ep-2f, 0x1.5537fp-5f, -0x1.634388p-10f);
}

// tan(r) = r R(r^2), within 2.8e-08 on [0, 0.6979]
static real tan_factor_numerator(real x) {
    return HORNER1(x, 0x1p+0f, -0x1.889c4p-4f);
}
static real tan_factor_denominator(real x) {
    return HORNER2(x, 0x1p+0f, -0x1.b77c96p-2f, 0x1.3efa46p-7f);
}

// sin(pi r) = r P(r^2), within 5.3e-09 on [0, 0.25]
static real sinpi_factor(real x) {
    return HORNER4(x, 0x1.921fb6p+1f, -0x1.4abbc2p+2f, 0x1.4668bp+1f, -0x1.324ccap-1f, 0x1.3d994p-4f);
}

// asin(r) = r + r^3 P(r^2), within 4.8e-09 on [0, 0.25]
static real asin_tail(real x) {
    return HORNER4(x, 0x1.5555c8p-3f, 0x1.3301e4p-4f, 0x1.747e48p-5f, 0x1.8c2846p-6f, 0x1.596d24p-5f);
}

// atan(r) = r + r^3 P(r^2), within 2.1e-08 on [0, 0.1716]
static real atan_tail(real x) {
    return HORNER3(x, -0x1.555454p-2f, 0x1.9924acp-3f, -0x1.1c364p-3f, 0x1.49dc3p-4f);
}

// atan(t) = t P(t^2), within 7.3e-07 on [0, 1]
static real quick_atan_factor(real x) {
    return HORNER6(x, 0x1p+0f, -0x1.5548a4p-2f, 0x1.97822ap-3f, -0x1.156496p-3f, 0x1.5b823cp-4f, -0x1.35a15cp-5f,
        0x1.09a0fap-7f);
}

// erf(x) = x R(x^2), within 2.5e-08 on [0, 16]
static real erf_factor_numerator(real x) {
    return HORNER5(x, 0x1.20dd74p+0f, 0x1.8c6216p-3f, 0x1.b302dcp-5f, 0x1.fd019ep-9f, 0x1.2a6442p-12f, 0x1.0aa968p-19f);
}
static real erf_factor_denominator(real x) {
    return HORNER5(x, 0x1p+0f, 0x1.027cd4p-1f, 0x1.d879dep-4f, 0x1.f250c2p-7f, 0x1.36cb8cp-10f, 0x1.39e78ep-15f);
}

// erfc(x) = e^(-x^2) R(x), within 4.2e-07 on [0, 10.12]
static real erfc_factor_numerator(real x) {
    return HORNER3(x, 0x1p+0f, 0x1.05c62p+0f, 0x1.e861e8p-2f, 0x1.88f79cp-4f);
}
static real erfc_factor_denominator(real x) {
    return HORNER4(x, 0x1p+0f, 0x1.13512ep+1f, 0x1.e77c14p+0f, 0x1.b0863ep-1f, 0x1.5c4c7ep-3f);
}

// gamma(b) = b^(b - 1/2) e^-b R(b - 1), within 8.6e-10 on [0, 50]
static real gamma_factor_numerator(real x) {
    return HORNER3(x, 0x1.5bf0a8p+1f, 0x1.7a4384p+2f, 0x1.17417ap+2f, 0x1.1df2eep+0f);
}
static real gamma_factor_denominator(real x) {
    return HORNER3(x, 0x1p+0f, 0x1.2031ccp+1f, 0x1.b41f0ap+0f, 0x1.c84efcp-2f);
}

// lgamma(1 + t) = t (t - 1) R(t), within 1.2e-07 on [0, 3]
static real lgamma_factor_numerator(real x) {
    return HORNER3(x, 0x1.2788cep-1f, 0x1.18701ap-1f, 0x1.9bbf68p-4f, 0x1.21ac3ap-10f);
}
static real lgamma_factor_denominator(real x) {
    return HORNER3(x, 0x1p+0f, 0x1.5fb128p+0f, 0x1.f46432p-2f, 0x1.3d3976p-5f);
}

// lgamma(x) = (x - 1/2) (log(x) - 1) + STIRLING + P(1 / x^2) / x, within 2.2e-08 on [0, 0.0625]
static real lgamma_tail(real x) {
    return HORNER1(x, 0x1.555462p-4f, -0x1.6458bep-9f);
}

#else

#define PI 0x1.921fb54442d18p+1
#define INVERSE_PI 0x1.45f306dc9c883p-2
#define TAN_PI_8 0x1.a827999fcef32p-2
#define LN2 0x1.62e42fefa39efp-1
#define LOG2_E 0x1.71547652b82fep+0
#define LOG2_10 0x1.a934f0979a371p+1
#define LOG10_E 0x1.bcb7b1526e50ep-2
#define LOG10_2 0x1.34413509f79ffp-2
#define SQRT_HALF 0x1.6a09e667f3bcdp-1
#define TWELFTH 0x1.5555555555555p-4
#define STIRLING 0x1.acfe390c97d69p-2
#define PI_1 0x1.921fb54442d18p+1
#define PI_2 0x1.1a62633145c06p-53
#define PI_3 0x1.c1cd129024e08p-106
#define LN2_1 0x1.62e42fefa3p-1
#define LN2_2 0x1.3de6af278ece6p-42
#define LOG10_2_1 0x1.34413509f7p-2
#define LOG10_2_2 0x1.3fde623e2566bp-43

static constant word TWO_OVER_PI[] = {
    0x0000000000000000, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
        0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41,
        0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7,
        0x4f463f669e5fea2d, 0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab
};

// e^r, within 3.3e-16 on [-0.3466, 0.3466]
static real exp_near_zero(real x) {
    return HORNER2(x, 0x1p+0, 0x1.0000000000012p+0, muladd(HORNER3(x * x, 0x1.555555554d7d9p-3, 0x1.1111112a9fc84p-7,
        0x1.a01980c2a7bep-13, 0x1.72f41cf348db5p-19), x, HORNER4(x * x, 0x1.ffffffffffdd4p-2, 0x1.55555555a3a7cp-5,
        0x1.6c16c08d47f9p-10, 0x1.a01be614d7e91p-16, 0x1.26c5a5f790582p-22)));
}

// 2^r, within 3.3e-16 on [-0.5001, 0.5001]
static real exp2_near_zero(real x) {
    return HORNER2(x, 0x1p+0, 0x1.62e42fefa3a08p-1, muladd(HORNER3(x * x, 0x1.c6b08d703f997p-5, 0x1.5d87fe995d444p-10,
        0x1.ffcb5dd82b417p-17, 0x1.b66daba4f7665p-24), x, HORNER4(x * x, 0x1.ebfbdff82c378p-3, 0x1.3b2ab6fbed38dp-7,
        0x1.43091232bd309p-13, 0x1.62c1bf412c45fp-20, 0x1.e2f888acb53a7p-28)));
}

// 10^r, within 3.3e-16 on [-0.1505, 0.1505]
static real exp10_near_zero(real x) {
    return HORNER2(x, 0x1p+0, 0x1.26bb1bbb5552ap+1, muladd(HORNER3(x * x, 0x1.0470591ddcce5p+1, 0x1.1429ffebadc56p-1,
        0x1.16e48963dee8dp-4, 0x1.498ea44e0e946p-8), x, HORNER4(x * x, 0x1.53524c73ce8f8p+1, 0x1.2bd760a01e596p+0,
        0x1.a7ed6f810f57fp-3, 0x1.411826359a8d4p-6, 0x1.2d7f477cdf522p-10)));
}

// e^r - 1 = r + r^2 P(r), within 1.8e-17 on [-0.3466, 0.3466]
static real expm1_tail(real x) {
    return HORNER2(x, 0x1.0000000000005p-1, 0x1.5555555555539p-3, muladd(HORNER3(x * x, 0x1.111111111917ep-7,
        0x1.a01a01748ac4p-13, 0x1.71de890fda1dcp-19, 0x1.ae6a42762094p-26), x, HORNER3(x * x, 0x1.55555555522b2p-5,
        0x1.6c16c17ede3c8p-10, 0x1.a019a765985e1p-16, 0x1.28a1eac82d0dep-22)));
}

// sinh(r) = r + r^3 P(r^2), within 2.6e-19 on [0, 0.1202]
static real sinh_tail(real x) {
    return HORNER4(x, 0x1.5555555555559p-3, 0x1.111111110f6c8p-7, 0x1.a01a01afdb699p-13, 0x1.71ddf86b00e79p-19,
        0x1.af5e985b60c6cp-26);
}

// cosh(r) = 1 + r^2 P(r^2), within 3.3e-18 on [0, 0.1202]
static real cosh_tail(real x) {
    return HORNER4(x, 0x1.000000000000bp-1, 0x1.55555555500aap-5, 0x1.6c16c1858b6f9p-10, 0x1.a01996de50bbp-16,
        0x1.28b006927269p-22);
}

// log((1 + s) / (1 - s)) = 2 s + s^3 P(s^2), within 1.5e-17 on [0, 0.04]
static real log_ratio_tail(real x) {
    return HORNER6(x, 0x1.5555555555776p-1, 0x1.99999998f0cccp-2, 0x1.249249b21a6f3p-2, 0x1.c71c0169d5444p-3,
        0x1.7474e1ca12aabp-3, 0x1.3852eb136a62fp-3, 0x1.3abd82fe66e61p-3);
}

// log((2 + s) / (2 - s)) = s + s^3 TWELFTH + s^5 P(s^2), within 9.0e-21 on [0.0001, 0.1177]
static real long_log_tail(real x) {
    return HORNER6(x, 0x1.9999999999d11p-7, 0x1.24924924398c2p-9, 0x1.c71c724b5492bp-12, 0x1.745ce1cf4e471p-14,
        0x1.3b2023483650cp-16, 0x1.0f6761a823fcbp-18, 0x1.0f0cb8878ac69p-20);
}

// 2 / (2 + s), within 1.3e-03 on [-0.3431, 0.3431]
static real long_log_slope(real x) {
    return HORNER2(x, 0x1.fffffaa49c464p-1, -0x1.05c792c804edap-1, 0x1.05c7edc5d0df4p-2);
}

// (1 - r)^(-1/2) = 1 + r P(r), within 4.2e-17 on [-0.0001726, 0.0001726]
static real fine_rsqrt_tail(real x) {
    return HORNER2(x, 0x1.ffffffffffffep-2, 0x1.80000073fab78p-2, 0x1.400000b2a77fap-2);
}

// (1 - r)^(-1/2) = 1 + r P(r), within 1.4e-17 on [-0.0009766, 0.0009766]
static real coarse_rsqrt_tail(real x) {
    return HORNER3(x, 0x1.ffffffffffb14p-2, 0x1.7fffffffff692p-2, 0x1.400013af8d54cp-2, 0x1.180017dda0cdcp-2);
}

// (1 - r)^(-1/3), within 1.0e-07 on [-0.105, 0.105]
static real inverse_cbrt_near_one(real x) {
    return HORNER4(x, 0x1.000000199ba28p+0, 0x1.555413139b9bbp-2, 0x1.c717f449160bp-3, 0x1.65882420cb17ep-3,
        0x1.2af03b53023c3p-3);
}

// sin(r) = r + r^3 P(r^2), within 2.8e-19 on [0, 2.471]
static real wide_sin_tail(real x) {
    return HORNER7(x, -0x1.5555555555555p-3, 0x1.11111111110cp-7, -0x1.a01a01a01481p-13, 0x1.71de3a52830abp-19,
        -0x1.ae6454c91d9e5p-26, 0x1.6123ca965e455p-33, -0x1.ae42f6923f5dp-41, 0x1.88259c5a37097p-49);
}

// sin(r) = r + r^3 P(r^2), within 3.7e-18 on [0, 0.6184]
static real sin_tail(real x) {
    return HORNER5(x, -0x1.5555555555548p-3, 0x1.111111110f77dp-7, -0x1.a01a019bf32bbp-13, 0x1.71de355e2c162p-19,
        -0x1.ae5e52c67d145p-26, 0x1.5d8d7ed721866p-33);
}

// cos(r) = 1 + r^2 P(r^2), within 6.2e-17 on [0, 0.6184]
static real cos_tail(real x) {
    return HORNER5(x, -0x1.fffffffffff95p-2, 0x1.555555554ef5cp-5, -0x1.6c16c163f55bp-10, 0x1.a019f809e10c9p-16,
        -0x1.27df3e87e261fp-22, 0x1.1b89624ed3766p-29);
}

// tan(r) = r R(r^2), within 2.1e-17 on [0, 0.6184]
static real tan_factor_numerator(real x) {
    return HORNER3(x, 0x1p+0, -0x1.06b910acb69a5p-3, 0x1.6fc4011c9c35fp-9, -0x1.f629076beecf2p-18);
}
static real tan_factor_denominator(real x) {
    return HORNER3(x, 0x1p+0, -0x1.d8b1ddabb0a04p-2, 0x1.7e79eb2eb4d17p-6, -0x1.b51ed2e86ff8p-13);
}

// sin(pi r) = r P(r^2), within 2.6e-19 on [0, 0.25]
static real sinpi_factor(real x) {
    return HORNER8(x, 0x1.921fb54442d18p+1, -0x1.4abbce625be52p+2, 0x1.466bc6775aa6ep+1, -0x1.32d2cce627542p-1,
        0x1.507834851903dp-4, -0x1.e3074ddd17fa8p-8, 0x1.e8f35e9b9c6a6p-12, -0x1.6f7976c511076p-16,
        0x1.9d1c2f2f37bp-21);
}

// asin(r) = r + r^3 P(r^2), within 1.5e-17 on [0, 0.25]
static real asin_tail(real x) {
    return HORNER2(x, 0x1.555555555539p-3, 0x1.333333336e7ep-4, muladd(HORNER4(x * x, 0x1.f1c72c38cb05ep-6,
        0x1.1c6be1a22fd99p-6, 0x1.8ec30ba5f1c2fp-7, 0x1.3ff53bfa2aa84p-6, 0x1.056dccab66adap-5), x, HORNER4(x * x,
        0x1.6db6db427b608p-5, 0x1.6e89f44223f74p-6, 0x1.c6fdc080d010bp-7, 0x1.abceab142023cp-8,
        -0x1.09d42b256d548p-6)));
}

// atan(r) = r + r^3 P(r^2), within 3.5e-17 on [0, 0.1716]
static real atan_tail(real x) {
    return HORNER2(x, -0x1.5555555555317p-2, 0x1.9999999949576p-3, muladd(HORNER3(x * x, 0x1.c71c65cc41816p-4,
        0x1.3afc30e6de3d3p-4, 0x1.d25359c18bc32p-5, 0x1.5c44e2d1aa318p-6), x, HORNER3(x * x, -0x1.24924905730f7p-3,
        -0x1.745bc2e0800f7p-4, -0x1.1005078d3c6a4p-4, -0x1.6513746572ccap-5)));
}

// erf(x) = x R(x^2), within 4.5e-17 on [0, 36]
static real erf_factor_numerator(real x) {
    return HORNER2(x, 0x1.20dd750429b6dp+0, 0x1.c582c608b3f81p-3, muladd(HORNER4(x * x, 0x1.c80bb948bd699p-8,
        0x1.e43c3a48388d4p-15, 0x1.71d8153a85fcap-23, 0x1.7f90c6d84a5dep-33, 0x1.8744f263f066bp-46), x, HORNER5(x * x,
        0x1.0fc098a24d492p-4, 0x1.c3e311fa432e7p-11, 0x1.08942e2bfe677p-18, 0x1.d5e9b85f3a4bfp-28, 0x1.d4233969aa36p-39,
        0x1.1625afb5a09c8p-56)));
}
static real erf_factor_denominator(real x) {
    return HORNER2(x, 0x1p+0, 0x1.0f2521a6fb1c3p-1, muladd(HORNER4(x * x, 0x1.6a8577916bcefp-6, 0x1.df1557e40736fp-13,
        0x1.c658f474c874fp-21, 0x1.391dd7c54ef42p-30, 0x1.7037bccfce01p-42), x, HORNER5(x * x, 0x1.1524d2d18b19cp-3,
        0x1.53001bc8a6cd3p-9, 0x1.072e68d75acb7p-16, 0x1.323a1bedfc7f4p-25, 0x1.c43f287d1143ep-36,
        0x1.ed5b4ebe203bbp-51)));
}

// erfc(x) = e^(-x^2) R(x), within 5.2e-17 on [0, 27.5]
static real erfc_factor_numerator(real x) {
    return HORNER2(x, 0x1p+0, 0x1.186afea929facp+1, muladd(HORNER3(x * x, 0x1.a280db3ca7124p+0, 0x1.111cf3df67784p-2,
        0x1.6a7c80a29bdf6p-7, 0x1.05c8afe9207ep-14), x, HORNER3(x * x, 0x1.2fe8e8ab72d63p+1, 0x1.8f8a25adf3264p-1,
        0x1.0b50caddc0294p-4, 0x1.375109970b8f2p-10)));
}
static real erfc_factor_denominator(real x) {
    return HORNER2(x, 0x1p+0, 0x1.a8d9b92b3ed4ep+1, muladd(HORNER3(x * x, 0x1.360f393d86b86p+2, 0x1.709ea68dde889p+0,
        0x1.de1d8e07fc779p-4, 0x1.13e5a914e5a96p-9), x, HORNER4(x * x, 0x1.47a6af91af328p+2, 0x1.8fe82bca32388p+1,
        0x1.ee1008b7fc8fp-2, 0x1.4226c25281a6fp-6, 0x1.cffffc371e90ap-14)));
}

// gamma(b) = b^(b - 1/2) e^-b R(b - 1), within 1.7e-16 on [0, 200]
static real gamma_factor_numerator(real x) {
    return HORNER7(x, 0x1.5bf0a8b145768p+1, 0x1.67a40ef31e3c4p+3, 0x1.3b5e2aaf2cc58p+4, 0x1.319790693a32dp+4,
        0x1.6381474bcbb2ep+3, 0x1.f4087c4f97b58p+1, 0x1.8d0dfde8eccf8p-1, 0x1.1583b39b38073p-4);
}
static real gamma_factor_denominator(real x) {
    return HORNER7(x, 0x1p+0, 0x1.0d8cfe4253387p+2, 0x1.e00de2616ec66p+2, 0x1.d7169ad148642p+2, 0x1.14e8473ab202ep+2,
        0x1.88f824232e60ap+0, 0x1.3a7f4d5dd46d3p-2, 0x1.bad9586419ffcp-6);
}

// lgamma(1 + t) = t (t - 1) R(t), within 3.4e-16 on [0, 3]
static real lgamma_factor_numerator(real x) {
    return HORNER7(x, 0x1.2788cfc6fb617p-1, 0x1.849972f2d5c3bp+0, 0x1.7dca9ee358c85p+0, 0x1.5c57f362cb3b2p-1,
        0x1.2aa5dfa1f1cdap-3, 0x1.ae939c802267ap-7, 0x1.7c0f4b0a1363fp-12, 0x1.60920810bb12p-21);
}
static real lgamma_factor_denominator(real x) {
    return HORNER7(x, 0x1p+0, 0x1.87003f0c6f88fp+1, 0x1.ce619714dd2e7p+1, 0x1.0b9392e15818dp+1, 0x1.3c3de284a8facp-1,
        0x1.6b56039855b4fp-4, 0x1.5caab1609d482p-8, 0x1.7ada110150ad1p-14);
}

// lgamma(x) = (x - 1/2) (log(x) - 1) + STIRLING + P(1 / x^2) / x, within 2.5e-16 on [0, 0.0625]
static real lgamma_tail(real x) {
    return HORNER6(x, 0x1.5555555554cc4p-4, -0x1.6c16c142a37eap-9, 0x1.a0198d0cc4f88p-11, -0x1.37eef810a5222p-11,
        0x1.b34f6b44b22f8p-11, -0x1.af9c15509c924p-10, 0x1.66260b700c307p-9);
}

#endif
