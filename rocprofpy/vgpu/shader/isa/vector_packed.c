/* 16-bit integers, their packed forms, and operations on the bytes and nibbles of a word. */
#include "shader/isa/small_floats.h"
#include "shader/isa/vector.h"

INLINE int32_t saturate_i16(int32_t value) { return CLAMP(value, INT16_MIN, INT16_MAX); }

OP2(v_add_u16, int32, U16, a + b);
OP2(v_sub_u16, int32, U16, a - b);
OP2(v_subrev_u16, int32, U16, b - a);
OP2(v_mul_lo_u16, int32, U16, a * b);
OP2(v_lshlrev_b16, valu_other, U16, b << a % 16);
OP2(v_lshrrev_b16, valu_other, U16, b >> a % 16);
OP2(v_ashrrev_i16, int32, I16, b >> (a & 15));
OP2(v_and_b16, valu_other, U16, a & b);
OP2(v_or_b16, valu_other, U16, a | b);
OP2(v_xor_b16, valu_other, U16, a ^ b);
OP1(v_not_b16, valu_other, U16, ~a);
OP2(v_max_u16, int32, U16, MAX(a, b));
OP2(v_max_i16, int32, I16, MAX(a, b));
OP2(v_min_u16, int32, U16, MIN(a, b));
OP2(v_min_i16, int32, I16, MIN(a, b));
OP2(v_add_i16, int32 | KEEPS_HALF, I16, a + b);
OP2(v_sub_i16, int32 | KEEPS_HALF, I16, a - b);
OP3(v_mad_legacy_u16, int32, U16, a * b + c);
OP3(v_mad_legacy_i16, int32, I16, a * b + c);
OP3(v_mad_u16, int32 | KEEPS_HALF, U16, a * b + c);
OP3(v_mad_i16, int32 | KEEPS_HALF, I16, a * b + c);
OP3(v_min3_i16, int32 | KEEPS_HALF, I16, MIN3(a, b, c));
OP3(v_min3_u16, int32 | KEEPS_HALF, U16, MIN3(a, b, c));
OP3(v_max3_i16, int32 | KEEPS_HALF, I16, MAX3(a, b, c));
OP3(v_max3_u16, int32 | KEEPS_HALF, U16, MAX3(a, b, c));
OP3(v_med3_i16, int32 | KEEPS_HALF, I16, MEDIAN(a, b, c));
OP3(v_med3_u16, int32 | KEEPS_HALF, U16, MEDIAN(a, b, c));

SATURATING(v_add_u16, int32, U16, U16, U16, NONE, MIN(a + b, UINT16_MAX));
SATURATING(v_sub_u16, int32, U16, U16, U16, NONE, a - MIN(a, b));
SATURATING(v_subrev_u16, int32, U16, U16, U16, NONE, b - MIN(a, b));
SATURATING(v_add_i16, int32 | KEEPS_HALF, I16, I16, I16, NONE, saturate_i16(a + b));
SATURATING(v_sub_i16, int32 | KEEPS_HALF, I16, I16, I16, NONE, saturate_i16(a - b));
SATURATING(v_mad_u16, int32 | KEEPS_HALF, U16, U16, U16, U16, MIN(a * b + c, UINT16_MAX));
SATURATING(v_mad_i16, int32 | KEEPS_HALF, I16, I16, I16, I16, saturate_i16(a * b + c));

PACKED3(v_pk_mad_i16, int32, I16, v_mad_i16);
PACKED2(v_pk_mul_lo_u16, int32, U16, v_mul_lo_u16);
PACKED2(v_pk_add_i16, int32, I16, v_add_i16);
PACKED2(v_pk_sub_i16, int32, I16, v_sub_i16);
PACKED2(v_pk_lshlrev_b16, valu_other, U16, v_lshlrev_b16);
PACKED2(v_pk_lshrrev_b16, valu_other, U16, v_lshrrev_b16);
PACKED2(v_pk_ashrrev_i16, int32, I16, v_ashrrev_i16);
PACKED2(v_pk_max_i16, int32, I16, v_max_i16);
PACKED2(v_pk_min_i16, int32, I16, v_min_i16);
PACKED3(v_pk_mad_u16, int32, U16, v_mad_u16);
PACKED2(v_pk_add_u16, int32, U16, v_add_u16);
PACKED2(v_pk_sub_u16, int32, U16, v_sub_u16);
PACKED2(v_pk_max_u16, int32, U16, v_max_u16);
PACKED2(v_pk_min_u16, int32, U16, v_min_u16);

#define PACKED_SATURATING(name, T, C, lane_function) \
    SAME_LANE_FUNCTION(name##_clamp, name, lane_function##_clamp, int32 | PACKED | SATURATES, T, T, T, C)

PACKED_SATURATING(v_pk_mad_i16, I16, I16, v_mad_i16);
PACKED_SATURATING(v_pk_add_i16, I16, NONE, v_add_i16);
PACKED_SATURATING(v_pk_sub_i16, I16, NONE, v_sub_i16);
PACKED_SATURATING(v_pk_mad_u16, U16, U16, v_mad_u16);
PACKED_SATURATING(v_pk_add_u16, U16, NONE, v_add_u16);
PACKED_SATURATING(v_pk_sub_u16, U16, NONE, v_sub_u16);

INLINE int64_t element(uint32_t word, unsigned position, unsigned width, bool is_signed) {
    uint32_t top = word << (32 - width - position);
    return is_signed ? (int64_t)((int32_t)top >> (32 - width)) : (int64_t)(top >> (32 - width));
}

/* Bit 0 of `signs` says that the elements of `a` are signed, and bit 1 that those of `b` are. */
INLINE int64_t dot(uint32_t a, uint32_t b, unsigned width, unsigned signs) {
    int64_t sum = 0;
#pragma GCC unroll 8
    for (unsigned position = 0; position < 32; position += width)
        sum += element(a, position, width, signs & 1) * element(b, position, width, signs & 2);
    return sum;
}

#define DOT_OF(name, kind, T, A, width, signs, low, high) \
    TERNARY(name, kind, T, A, A, T, dot(a, b, width, signs) + c);    \
    SATURATING(name, kind, T, A, A, T, CLAMP(dot(a, b, width, signs) + c, low, high))
#define DOT(name, T, A, width, low, high) DOT_OF(name, int32, T, A, width, T == I32 ? 3 : 0, low, high)
#define ACCUMULATING_DOT(name, A, lane_function) \
    SAME_LANE_FUNCTION(name, name, lane_function, int32 | ACCUMULATES, I32, A, A, I32)

DOT(v_dot2_i32_i16, I32, PAIR, 16, INT32_MIN, INT32_MAX);
DOT(v_dot2_u32_u16, U32, PAIR, 16, 0, UINT32_MAX);
DOT(v_dot4_i32_i8, I32, U32, 8, INT32_MIN, INT32_MAX);
DOT(v_dot4_u32_u8, U32, U32, 8, 0, UINT32_MAX);
DOT(v_dot8_i32_i4, I32, U32, 4, INT32_MIN, INT32_MAX);
DOT(v_dot8_u32_u4, U32, U32, 4, 0, UINT32_MAX);
DOT_OF(v_dot4_i32_iu8, int32 | NEG_MEANS_SIGNED, I32, U32, 8, mask, INT32_MIN, INT32_MAX);
DOT_OF(v_dot8_i32_iu4, int32 | NEG_MEANS_SIGNED, I32, U32, 4, mask, INT32_MIN, INT32_MAX);
ACCUMULATING_DOT(v_dot2c_i32_i16, PAIR, v_dot2_i32_i16);
ACCUMULATING_DOT(v_dot4c_i32_i8, U32, v_dot4_i32_i8);
ACCUMULATING_DOT(v_dot8c_i32_i4, U32, v_dot8_i32_i4);

static double dot_of_floats(uint32_t a, FloatFormat of_a, uint32_t b, FloatFormat of_b) {
    double sum = 0;
    for (unsigned position = 0; position < 32; position += 8)
        sum += (double)float_from_small(a >> position, of_a) * float_from_small(b >> position, of_b);
    return sum;
}

TERNARY(v_dot4_f32_fp8_fp8, valu_other, F32, U32, U32, F32, dot_of_floats(a, AS_FP8, b, AS_FP8) + c);
TERNARY(v_dot4_f32_fp8_bf8, valu_other, F32, U32, U32, F32, dot_of_floats(a, AS_FP8, b, AS_BF8) + c);
TERNARY(v_dot4_f32_bf8_fp8, valu_other, F32, U32, U32, F32, dot_of_floats(a, AS_BF8, b, AS_FP8) + c);
TERNARY(v_dot4_f32_bf8_bf8, valu_other, F32, U32, U32, F32, dot_of_floats(a, AS_BF8, b, AS_BF8) + c);

/* The masked form leaves out elements that are 0 in `b`. */
static uint32_t sum_of_differences(uint32_t a, uint32_t b, unsigned width, bool is_masked) {
    uint32_t sum = 0;
    for (unsigned position = 0; position < 32; position += width) {
        int64_t x = element(a, position, width, false), y = element(b, position, width, false);
        sum += is_masked && !y ? 0 : MAX(x, y) - MIN(x, y);
    }
    return sum;
}

static uint64_t four_sums_of_differences(uint64_t a, uint32_t b, uint64_t sums, bool is_masked) {
    uint64_t result = 0;
    for (unsigned i = 0; i < 4; i++)
        result |= ((sum_of_differences(a >> i * 8, b, 8, is_masked) + (sums >> i * 16)) & 0xffff) << i * 16;
    return result;
}

OP3(v_sad_u8, int32, U32, sum_of_differences(a, b, 8, false) + c);
OP3(v_sad_hi_u8, int32, U32, (sum_of_differences(a, b, 8, false) << 16) + c);
OP3(v_sad_u16, int32, U32, sum_of_differences(a, b, 16, false) + c);
OP3(v_sad_u32, int32, U32, MAX(a, b) - MIN(a, b) + c);
OP3(v_msad_u8, int32, U32, sum_of_differences(a, b, 8, true) + c);
TERNARY(v_qsad_pk_u16_u8, int32, U64, U64, U32, U64, four_sums_of_differences(a, b, c, false));
TERNARY(v_mqsad_pk_u16_u8, int32, U64, U64, U32, U64, four_sums_of_differences(a, b, c, true));
/* The average of each pair of bytes, rounded up where `c` has the low bit set. */
OP3(v_lerp_u8, int32, U32, (a & b) + ((a ^ b) >> 1 & 0x7f7f7f7f) + ((a ^ b) & c & 0x01010101));
