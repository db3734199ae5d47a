/* The steps around a Newton-Raphson division, and the table for reducing large angles. */
#include <float.h>

#include "shader/isa/vector.h"

/*
 * scale: `value` is the numerator or the denominator. Scales it so that no step meets a denormal, and sets
 * `flag` if only one of the two is scaled, which v_div_fmas then has to undo.
 *
 * Neither function branches, so that both are vectorized.
 */
#define DIVISION_STEPS(type, Bits, FRACTION_BITS, SMALLEST, SCALE, TINY_NUMERATOR, WIDEST_GAP, LOWEST_GAP) \
    INLINE type magnitude_##type(type value) { return type##_from_bits(bits_of_##type(value) << 1 >> 1); } \
    INLINE Bits exponent_gap_##type(type numerator, type denominator) {                                    \
        return (Bits)(bits_of_##type(numerator) >> FRACTION_BITS) -                                        \
               (Bits)(bits_of_##type(denominator) >> FRACTION_BITS);                                       \
    }                                                                                                      \
    INLINE type scale_##type(type value, type denominator, type numerator, bool *flag) {                   \
        type above = magnitude_##type(numerator), below = magnitude_##type(denominator);                   \
        type larger = value * SCALE, smaller = value * (1 / SCALE);                                        \
        bool has_zero = (above == 0) | (below == 0),                                                       \
             is_huge = exponent_gap_##type(above, below) >= WIDEST_GAP;                                    \
        bool is_denormal = (above * (1 / SMALLEST) < below) | ((below == INFINITY) & (above < INFINITY));  \
        type of_denominator = value == denominator ? smaller : value;                                      \
        type of_numerator = value == numerator ? larger : value;                                           \
        type result = above < TINY_NUMERATOR ? larger : value;                                             \
        result = is_denormal ? of_numerator : result;                                                      \
        result = below > 1 / SMALLEST ? (is_denormal ? of_denominator : smaller) : result;                 \
        result = below < SMALLEST ? larger : result;                                                       \
        result = is_huge ? (value == denominator ? larger : value) : result;                               \
        *flag = (!has_zero) & (is_huge | (is_denormal & (below >= SMALLEST)));                             \
        return has_zero ? NAN : result;                                                                    \
    }                                                                                                      \
    /* The sum is rounded only once, after the scaling. */                                                 \
    static type rescaled_fma_##type(type a, type b, type c) {                                              \
        return ((__float128)a * b + c) * (fabs(c) >= 1 ? SCALE : 1 / SCALE);                               \
    }                                                                                                      \
    INLINE type fix_up_##type(type quotient, type denominator, type numerator) {                           \
        type above = magnitude_##type(numerator), below = magnitude_##type(denominator);                   \
        /* With finite operands, a NaN comes from an overflow on the way. */                               \
        type size = quotient != quotient ? INFINITY : magnitude_##type(quotient);                          \
        size = exponent_gap_##type(above, below) < LOWEST_GAP ? 0 : size;                                  \
        type direct = numerator / denominator;                                                             \
        type with_sign = (numerator < 0) != (denominator < 0) ? -size : size;                              \
        return (above > 0) & (above < INFINITY) & (below > 0) & (below < INFINITY) ? with_sign : direct;   \
    }
DIVISION_STEPS(float, int32_t, 23, FLT_MIN, 0x1p64f, 0x1p-103f, 96, -150)
DIVISION_STEPS(double, int64_t, 52, DBL_MIN, 0x1p128, 0x1p-969, 768, -1075)

OP3(v_div_scale_f32, valu_other | CARRY_OUT, F32, scale_float(a, b, c, &flag));
OP3(v_div_scale_f64, valu_other | CARRY_OUT, F64, scale_double(a, b, c, &flag));
OP3(v_div_fmas_f32, fma_f32 | CARRY_IN, F32, carry ? rescaled_fma_float(a, b, c) : fmaf(a, b, c));
OP3(v_div_fmas_f64, fma_f64 | CARRY_IN, F64, carry ? rescaled_fma_double(a, b, c) : fma(a, b, c));
OP3(v_div_fixup_f32, valu_other, F32, fix_up_float(a, b, c));
OP3(v_div_fixup_f64, valu_other, F64, fix_up_double(a, b, c));
OP3(v_div_fixup_f16, valu_other | KEEPS_HALF, F16, fix_up_float(a, b, c));
OP3(v_div_fixup_legacy_f16, valu_other, F16, fix_up_float(a, b, c));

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
