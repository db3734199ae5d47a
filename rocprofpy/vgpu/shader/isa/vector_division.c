/* The steps around a Newton-Raphson division, and the table for reducing large angles. */
#include <float.h>

#include "shader/isa/vector.h"

typedef struct {
    double scale, smallest_normal, tiny_numerator;
    int widest_gap, lowest_gap;
} Format;

static const Format SINGLE = {0x1p64, FLT_MIN, 0x1p-103, 96, -150};
static const Format DOUBLE = {0x1p128, DBL_MIN, 0x1p-969, 768, -1075};

INLINE int exponent_field(double value, const Format *format) {
    return bits_of_double(MAX(fabs(value), format->smallest_normal / 2)) >> 52;
}

/*
 * `value` is the numerator or the denominator. Scales it so that no step meets a denormal, and sets `flag`
 * if only one of the two is scaled, which v_div_fmas then has to undo.
 */
static double scale(double value, double denominator, double numerator, const Format *format, bool *flag) {
    if (numerator == 0 || denominator == 0) return NAN;
    bool inverse_is_denormal = fabs(denominator) > 1 / format->smallest_normal;
    bool quotient_is_denormal = fabsl((long double)numerator / denominator) < format->smallest_normal;
    if (exponent_field(numerator, format) - exponent_field(denominator, format) >= format->widest_gap) {
        *flag = true;
        return value == denominator ? value * format->scale : value;
    }
    if (fabs(denominator) < format->smallest_normal) return value * format->scale;
    *flag = quotient_is_denormal;
    if (inverse_is_denormal)
        return !quotient_is_denormal || value == denominator ? value / format->scale : value;
    if (quotient_is_denormal) return value == numerator ? value * format->scale : value;
    return fabs(numerator) < format->tiny_numerator ? value * format->scale : value;
}

/* The sum is rounded only once, after the scaling. */
static __float128 rescaled_fma(double a, double b, double c, const Format *format) {
    return ((__float128)a * b + c) * (fabs(c) >= 1 ? format->scale : 1 / format->scale);
}

static double fix_up(double quotient, double denominator, double numerator, const Format *format) {
    if (!isfinite(numerator) || !isfinite(denominator) || numerator == 0 || denominator == 0)
        return numerator / denominator;
    double sign = signbit(numerator) == signbit(denominator) ? 1 : -1;
    if (exponent_field(numerator, format) - exponent_field(denominator, format) < format->lowest_gap)
        return sign * 0;
    /* With finite operands, a NaN comes from an overflow on the way. */
    return sign * (isnan(quotient) ? INFINITY : fabs(quotient));
}

OP3(v_div_scale_f32, valu_other | CARRY_OUT, F32, scale(a, b, c, &SINGLE, &flag));
OP3(v_div_scale_f64, valu_other | CARRY_OUT, F64, scale(a, b, c, &DOUBLE, &flag));
OP3(v_div_fmas_f32, fma_f32 | CARRY_IN, F32,
    carry ? (float)rescaled_fma(a, b, c, &SINGLE) : fmaf(a, b, c));
OP3(v_div_fmas_f64, fma_f64 | CARRY_IN, F64,
    carry ? (double)rescaled_fma(a, b, c, &DOUBLE) : fma(a, b, c));
OP3(v_div_fixup_f32, valu_other, F32, fix_up(a, b, c, &SINGLE));
OP3(v_div_fixup_f64, valu_other, F64, fix_up(a, b, c, &DOUBLE));
OP3(v_div_fixup_f16, valu_other | KEEPS_HALF, F16, fix_up(a, b, c, &SINGLE));
OP3(v_div_fixup_legacy_f16, valu_other, F16, fix_up(a, b, c, &SINGLE));

/* The binary fraction of 2 / pi. */
static const uint64_t TWO_OVER_PI[] = {
    0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561, 0xb7246e3a424dd2e0,
    0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41, 0x3991d639835339f4,
    0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d,
    0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab, 0xf0cfbc209af4361d,
};

/* The `segment`th 53 bits of 2 / pi, after those that could only add whole turns to `angle`. */
static double two_over_pi_segment(double angle, unsigned segment) {
    int exponent = bits_of_double(angle) >> 52 & 0x7ff;
    int skipped = segment * 53 + MAX(exponent - 1077, 0), word = skipped / 64;
    if (word + 1 >= (int)(sizeof TWO_OVER_PI / sizeof *TWO_OVER_PI)) return 0;
    unsigned __int128 window = (unsigned __int128)TWO_OVER_PI[word] << 64 | TWO_OVER_PI[word + 1];
    uint64_t bits = window << skipped % 64 >> (128 - 53);
    return ldexp(bits, -53 - skipped + (exponent >= 1968 ? 128 : 0));
}

BINARY(v_trig_preop_f64, valu_other, F64, F64, U32, two_over_pi_segment(a, b % 32));
