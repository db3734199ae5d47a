/* Floating-point arithmetic. Transcendental results come from libm, within the hardware's 1 ulp. */
#include "shader/isa/vector.h"

#define FOR_TYPE(value, single, double_) _Generic(value, float: single, double: double_)
#define SMALLER(a, b) FOR_TYPE(a, min_float, min_double)(a, b)
#define LARGER(a, b) FOR_TYPE(a, max_float, max_double)(a, b)
/* IEEE 754's minimum and maximum, in which a NaN wins. */
#define MINIMUM(a, b) (((a) != (a)) | ((b) != (b)) ? (a) + (b) : SMALLER(a, b))
#define MAXIMUM(a, b) (((a) != (a)) | ((b) != (b)) ? (a) + (b) : LARGER(a, b))

INLINE float fma_half(float a, float b, float c) { return narrow_to_odd((double)a * b + c); }

/* The unfused forms round the product, and flush it. */
INLINE float mad_half(float a, float b, float c) {
    float product = float_from_half(half_from_float(a * b));
    return (fabsf(product) < 0x1p-14f ? product * 0 : product) + c;
}

INLINE float legacy_product(float a, float b) { return ((a == 0) | (b == 0)) ? 0 : a * b; }

INLINE float median(float a, float b, float c) {
    bool has_nan = (a != a) | (b != b) | (c != c);
    return has_nan ? SMALLER(SMALLER(a, b), c) : LARGER(SMALLER(a, b), SMALLER(LARGER(a, b), c));
}

/* The argument is in turns. Whole and half turns are taken off exactly, so that zeroes are exact. */
static float sine_of_turns(double turns) {
    double reduced = turns - rint(turns);
    reduced = fabs(reduced) > 0.25 ? copysign(0.5, reduced) - reduced : reduced;
    return turns == 0 ? turns : sin(reduced * (2 * M_PI));
}

static float cosine_of_turns(double turns) { return sine_of_turns(0.25 - fabs(turns - rint(turns))); }

#define FRACTION(value, below_one)               \
    ({                                           \
        __auto_type part = value - floor(value); \
        part >= below_one ? below_one : part;    \
    })

static double mantissa(double value) {
    int unused;
    return frexp(value, &unused);
}

static int exponent(double value) { return isfinite(value) && value != 0 ? ilogb(value) + 1 : 0; }

/* For numbers up to a float's range. The product is exact, so it is rounded only once. */
INLINE double times_power_of_two(double value, int32_t power) {
    return value * double_from_bits((uint64_t)(CLAMP(power, -512, 512) + 1023) << 52);
}

/* In any rounding mode, and unlike roundevenf in vectors. */
INLINE float round_to_even(float value) {
    float whole = truncf(value), rest = fabsf(value - whole);
    bool goes_on = (rest > 0.5f) | ((rest == 0.5f) & (truncf(whole * 0.5f) != whole * 0.5f));
    return goes_on ? whole + copysignf(1, value) : whole;
}

OP2(v_add_f32, add_f32, F32, a + b);
OP2(v_sub_f32, add_f32, F32, a - b);
OP2(v_subrev_f32, add_f32, F32, b - a);
OP2(v_mul_f32, mul_f32, F32, a * b);
OP2(v_mul_legacy_f32, mul_f32, F32, legacy_product(a, b));
OP3(v_fma_f32, fma_f32, F32, fmaf(a, b, c));
OP3(v_fma_dx9_zero_f32, fma_f32, F32, ((a == 0) | (b == 0)) ? c : fmaf(a, b, c));
OP3(v_mad_f32, fma_f32 | NO_DENORMALS, F32, flush_denormal(a * b) + c);
OP3(v_mad_legacy_f32, fma_f32 | NO_DENORMALS, F32,
    flush_denormal(legacy_product(a, b)) + c);
OP2(v_min_f32, valu_other, F32, SMALLER(a, b));
OP2(v_max_f32, valu_other, F32, LARGER(a, b));
OP3(v_min3_f32, valu_other, F32, SMALLER(SMALLER(a, b), c));
OP3(v_max3_f32, valu_other, F32, LARGER(LARGER(a, b), c));
OP3(v_med3_f32, valu_other, F32, median(a, b, c));
OP1(v_fract_f32, valu_other, F32, FRACTION(a, 0x1.fffffep-1));
OP1(v_trunc_f32, valu_other, F32, truncf(a));
OP1(v_ceil_f32, valu_other, F32, ceilf(a));
OP1(v_rndne_f32, valu_other, F32, round_to_even(a));
OP1(v_floor_f32, valu_other, F32, floorf(a));
BINARY(v_ldexp_f32, valu_other, F32, F32, I32, times_power_of_two(a, b));
OP1(v_frexp_mant_f32, valu_other, F32, mantissa(a));
UNARY(v_frexp_exp_i32_f32, valu_other, I32, F32, exponent(a));
/* These flush denormals in every mode. */
#define FLUSHING(name, ...) OP1(name, trans_f32, F32, a = flush_denormal(a), flush_denormal(__VA_ARGS__))
FLUSHING(v_exp_f32, exp2f(a));
FLUSHING(v_log_f32, log2f(a));
FLUSHING(v_rcp_f32, 1 / a);
FLUSHING(v_rcp_iflag_f32, 1 / a);
FLUSHING(v_rsq_f32, 1 / sqrt(a));
FLUSHING(v_sqrt_f32, sqrtf(a));
OP1(v_sin_f32, trans_f32, F32, sine_of_turns(a));
OP1(v_cos_f32, trans_f32, F32, cosine_of_turns(a));

OP2(v_add_f64, add_f64, F64, a + b);
OP2(v_mul_f64, mul_f64, F64, a * b);
OP3(v_fma_f64, fma_f64, F64, fma(a, b, c));
OP2(v_min_f64, valu_other, F64, SMALLER(a, b));
OP2(v_max_f64, valu_other, F64, LARGER(a, b));
OP1(v_trunc_f64, valu_other, F64, trunc(a));
OP1(v_ceil_f64, valu_other, F64, ceil(a));
OP1(v_rndne_f64, valu_other, F64, roundeven(a));
OP1(v_floor_f64, valu_other, F64, floor(a));
OP1(v_fract_f64, valu_other, F64, FRACTION(a, 0x1.fffffffffffffp-1));
BINARY(v_ldexp_f64, valu_other, F64, F64, I32, ldexp(a, b));
OP1(v_frexp_mant_f64, valu_other, F64, mantissa(a));
UNARY(v_frexp_exp_i32_f64, valu_other, I32, F64, exponent(a));
OP1(v_rcp_f64, trans_f64, F64, 1 / a);
OP1(v_rsq_f64, trans_f64, F64, 1 / sqrt(a));
OP1(v_sqrt_f64, trans_f64, F64, sqrt(a));

OP2(v_add_f16, add_f16, F16, a + b);
OP2(v_sub_f16, add_f16, F16, a - b);
OP2(v_subrev_f16, add_f16, F16, b - a);
OP2(v_mul_f16, mul_f16, F16, a * b);
OP3(v_fma_f16, fma_f16 | KEEPS_HALF, F16, fma_half(a, b, c));
OP3(v_mad_f16, fma_f16 | KEEPS_HALF | NO_DENORMALS, F16, mad_half(a, b, c));
OP2(v_max_f16, valu_other, F16, LARGER(a, b));
OP2(v_min_f16, valu_other, F16, SMALLER(a, b));
OP3(v_min3_f16, valu_other | KEEPS_HALF, F16, SMALLER(SMALLER(a, b), c));
OP3(v_max3_f16, valu_other | KEEPS_HALF, F16, LARGER(LARGER(a, b), c));
OP3(v_med3_f16, valu_other | KEEPS_HALF, F16, median(a, b, c));
OP1(v_floor_f16, valu_other, F16, floorf(a));
OP1(v_ceil_f16, valu_other, F16, ceilf(a));
OP1(v_trunc_f16, valu_other, F16, truncf(a));
OP1(v_rndne_f16, valu_other, F16, round_to_even(a));
OP1(v_fract_f16, valu_other, F16, FRACTION(a, 0x1.ffcp-1));
BINARY(v_ldexp_f16, valu_other, F16, F16, I16, times_power_of_two(a, CLAMP(b, -64, 64)));
OP1(v_frexp_mant_f16, valu_other, F16, mantissa(a));
UNARY(v_frexp_exp_i16_f16, valu_other, I16, F16, exponent(a));
OP1(v_rcp_f16, trans_f16, F16, 1 / a);
OP1(v_sqrt_f16, trans_f16, F16, sqrtf(a));
OP1(v_rsq_f16, trans_f16, F16, 1 / sqrtf(a));
OP1(v_log_f16, trans_f16, F16, log2f(a));
OP1(v_exp_f16, trans_f16, F16, exp2f(a));
OP1(v_sin_f16, trans_f16, F16, sine_of_turns(a));
OP1(v_cos_f16, trans_f16, F16, cosine_of_turns(a));

#define EXTREMES(type, T)                                                  \
    OP3(v_minmax_##type, valu_other, T, LARGER(SMALLER(a, b), c));              \
    OP3(v_maxmin_##type, valu_other, T, SMALLER(LARGER(a, b), c));              \
    OP2(v_minimum_##type, valu_other, T, MINIMUM(a, b));                       \
    OP2(v_maximum_##type, valu_other, T, MAXIMUM(a, b));                       \
    OP3(v_minimum3_##type, valu_other, T, a = MINIMUM(a, b), MINIMUM(a, c));       \
    OP3(v_maximum3_##type, valu_other, T, a = MAXIMUM(a, b), MAXIMUM(a, c));       \
    OP3(v_minimummaximum_##type, valu_other, T, a = MINIMUM(a, b), MAXIMUM(a, c)); \
    OP3(v_maximumminimum_##type, valu_other, T, a = MAXIMUM(a, b), MINIMUM(a, c))

EXTREMES(f16, F16);
EXTREMES(f32, F32);
OP2(v_minimum_f64, valu_other, F64, MINIMUM(a, b));
OP2(v_maximum_f64, valu_other, F64, MAXIMUM(a, b));

/* The forms whose source and result are scalars. */
#define ON_SCALARS(name)                                                                                    \
    SAME_LANE_FUNCTION(v_s_##name##_f32, v_s_##name##_f32, v_##name##_f32, trans_f32 | TO_SCALAR, F32, F32, \
                       NONE, NONE);                                                                         \
    SAME_LANE_FUNCTION(v_s_##name##_f16, v_s_##name##_f16, v_##name##_f16, trans_f16 | TO_SCALAR, F16, F16, \
                       NONE, NONE)

ON_SCALARS(exp);
ON_SCALARS(log);
ON_SCALARS(rcp);
ON_SCALARS(rsq);
ON_SCALARS(sqrt);

/* Cube maps: the direction (a, b, c) points at the face of its longest axis, the last of any that tie. */
#define ON_FACE(x, y, z) \
    (fabsf(c) >= fabsf(a) && fabsf(c) >= fabsf(b) ? (z) : fabsf(b) >= fabsf(a) ? (y) : (x))

OP3(v_cubeid_f32, valu_other, F32, ON_FACE(a < 0, 2 + (b < 0), 4 + (c < 0)));
OP3(v_cubesc_f32, valu_other, F32, ON_FACE(a < 0 ? c : -c, a, c < 0 ? -a : a));
OP3(v_cubetc_f32, valu_other, F32, ON_FACE(-b, b < 0 ? -c : c, -b));
OP3(v_cubema_f32, valu_other, F32, 2 * ON_FACE(a, b, c));

/* Other encodings of the multiply-adds. */
#define FORM(name, kind, T, lane_function) SAME_LANE_FUNCTION(name, name, lane_function, kind, T, T, T, T)

FORM(v_fmac_f32, fma_f32 | ACCUMULATES, F32, v_fma_f32);
FORM(v_fmamk_f32, fma_f32 | LITERAL_B, F32, v_fma_f32);
FORM(v_fmaak_f32, fma_f32 | LITERAL_C, F32, v_fma_f32);
FORM(v_fmac_dx9_zero_f32, fma_f32 | ACCUMULATES, F32, v_fma_dx9_zero_f32);
FORM(v_mac_f32, fma_f32 | ACCUMULATES | NO_DENORMALS, F32, v_mad_f32);
FORM(v_madmk_f32, fma_f32 | LITERAL_B | NO_DENORMALS, F32, v_mad_f32);
FORM(v_madak_f32, fma_f32 | LITERAL_C | NO_DENORMALS, F32, v_mad_f32);
FORM(v_fmac_f64, fma_f64 | ACCUMULATES, F64, v_fma_f64);
FORM(v_fma_legacy_f16, fma_f16, F16, v_fma_f16);
FORM(v_fmac_f16, fma_f16 | ACCUMULATES, F16, v_fma_f16);
FORM(v_fmamk_f16, fma_f16 | LITERAL_B, F16, v_fma_f16);
FORM(v_fmaak_f16, fma_f16 | LITERAL_C, F16, v_fma_f16);
FORM(v_pk_fmac_f16, fma_f16 | ACCUMULATES | PACKED, F16, v_fma_f16);
FORM(v_mad_legacy_f16, fma_f16 | NO_DENORMALS, F16, v_mad_f16);
FORM(v_mac_f16, fma_f16 | ACCUMULATES | KEEPS_HALF | NO_DENORMALS, F16, v_mad_f16);
FORM(v_madmk_f16, fma_f16 | LITERAL_B | KEEPS_HALF | NO_DENORMALS, F16, v_mad_f16);
FORM(v_madak_f16, fma_f16 | LITERAL_C | KEEPS_HALF | NO_DENORMALS, F16, v_mad_f16);

PACKED3(v_pk_fma_f16, fma_f16, F16, v_fma_f16);
PACKED2(v_pk_add_f16, add_f16, F16, v_add_f16);
PACKED2(v_pk_mul_f16, mul_f16, F16, v_mul_f16);
PACKED2(v_pk_min_f16, valu_other, F16, v_min_f16);
PACKED2(v_pk_max_f16, valu_other, F16, v_max_f16);
PACKED2(v_pk_minimum_f16, valu_other, F16, v_minimum_f16);
PACKED2(v_pk_maximum_f16, valu_other, F16, v_maximum_f16);
PACKED3(v_pk_minimum3_f16, valu_other, F16, v_minimum3_f16);
PACKED3(v_pk_maximum3_f16, valu_other, F16, v_maximum3_f16);
PACKED3(v_pk_fma_f32, fma_f32, F32, v_fma_f32);
PACKED2(v_pk_mul_f32, mul_f32, F32, v_mul_f32);
PACKED2(v_pk_add_f32, add_f32, F32, v_add_f32);

FORM(v_fma_mix_f32, fma_f32 | MIXED, F32, v_fma_f32);
TERNARY(v_fma_mixlo_f16, fma_f16 | MIXED | KEEPS_HALF, F16, F32, F32, F32, fmaf(a, b, c));
TERNARY(v_fma_mixhi_f16, fma_f16 | MIXED | TO_HIGH_HALF, F16, F32, F32, F32, fmaf(a, b, c));

INLINE double dot_halves(uint32_t a, uint32_t b, float c) {
    double low = float_from_half(a) * float_from_half(b),
           high = float_from_half(a >> 16) * float_from_half(b >> 16);
    return low + high + c;
}

INLINE double dot_bfloats(uint32_t a, uint32_t b, float c) {
    return (double)float_from_bfloat(a) * float_from_bfloat(b) +
           (double)float_from_bfloat(a >> 16) * float_from_bfloat(b >> 16) + c;
}

#define DOTS(type, flags, function)                                               \
    TERNARY(v_dot2_f32_##type, fma_f16 | flags, F32, PAIR, PAIR, F32, function(a, b, c));   \
    SAME_LANE_FUNCTION(v_dot2c_f32_##type, v_dot2c_f32_##type, v_dot2_f32_##type, \
                       fma_f16 | flags | ACCUMULATES, F32, PAIR, PAIR, F32)

DOTS(f16, 0, dot_halves);
DOTS(bf16, BFLOAT_SOURCES, dot_bfloats);
TERNARY(v_dot2_f16_f16, fma_f16, F16, PAIR, PAIR, F16, narrow_to_odd(dot_halves(a, b, c)));
TERNARY(v_dot2_bf16_bf16, fma_f16 | BFLOAT_SOURCES, U16, PAIR, PAIR, U16,
        bfloat_from_float(narrow_to_odd(dot_bfloats(a, b, float_from_bfloat(c)))));
