/* 32-bit and 64-bit integer arithmetic. As on silicon, those named _b32 or _b64 count as neither. */
#include "shader/isa/vector.h"

INLINE int32_t i24(uint32_t value) { return (int32_t)(value << 8) >> 8; }

INLINE uint32_t u24(uint32_t value) { return value & 0xffffff; }

INLINE int32_t saturate_i32(int64_t value) { return CLAMP(value, INT32_MIN, INT32_MAX); }

INLINE uint32_t saturate_u32(int64_t value) { return CLAMP(value, 0, UINT32_MAX); }

OP2(v_add_u32, int32, U32, a + b);
OP2(v_sub_u32, int32, U32, a - b);
OP2(v_subrev_u32, int32, U32, b - a);
OP2(v_add_i32, int32, I32, a + b);
OP2(v_sub_i32, int32, I32, a - b);
OP3(v_add3_u32, int32, U32, a + b + c);
OP3(v_xad_u32, int32, U32, (a ^ b) + c);
OP3(v_lshl_add_u32, int32, U32, (a << b % 32) + c);
OP3(v_add_lshl_u32, int32, U32, (a + b) << c % 32);

#define ADD_WITH_CARRY(a, b) (flag = (a + b < a) | (a + b + carry < carry), a + b + carry)
#define SUBTRACT_WITH_BORROW(a, b) (flag = (a < b) | (a - b < carry), a - b - carry)

OP2(v_add_co_u32, int32 | CARRY_OUT, U32, flag = a + b < a, a + b);
OP2(v_sub_co_u32, int32 | CARRY_OUT, U32, flag = a < b, a - b);
OP2(v_subrev_co_u32, int32 | CARRY_OUT, U32, flag = b < a, b - a);
OP2(v_addc_co_u32, int32 | CARRY_IN | CARRY_OUT, U32, ADD_WITH_CARRY(a, b));
OP2(v_subb_co_u32, int32 | CARRY_IN | CARRY_OUT, U32, SUBTRACT_WITH_BORROW(a, b));
OP2(v_subbrev_co_u32, int32 | CARRY_IN | CARRY_OUT, U32, SUBTRACT_WITH_BORROW(b, a));

SATURATING(v_add_u32, int32, U32, U32, U32, NONE, a + MIN(b, ~a));
SATURATING(v_sub_u32, int32, U32, U32, U32, NONE, a - MIN(a, b));
SATURATING(v_subrev_u32, int32, U32, U32, U32, NONE, b - MIN(a, b));
SATURATING(v_add_co_u32, int32 | CARRY_OUT, U32, U32, U32, NONE, flag = b > ~a, a + MIN(b, ~a));
SATURATING(v_sub_co_u32, int32 | CARRY_OUT, U32, U32, U32, NONE, flag = a < b, a - MIN(a, b));
SATURATING(v_add_i32, int32, I32, I32, I32, NONE, saturate_i32((int64_t)a + b));
SATURATING(v_sub_i32, int32, I32, I32, I32, NONE, saturate_i32((int64_t)a - b));

OP2(v_mul_lo_u32, int32, U32, a * b);
OP2(v_mul_hi_u32, int32, U32, (uint64_t)a * b >> 32);
OP2(v_mul_hi_i32, int32, I32, (int64_t)a * b >> 32);
OP2(v_mul_i32_i24, int32, I32, i24(a) * i24(b));
OP2(v_mul_hi_i32_i24, int32, I32, (int64_t)i24(a) * i24(b) >> 32);
OP2(v_mul_u32_u24, int32, U32, u24(a) * u24(b));
OP2(v_mul_hi_u32_u24, int32, U32, (uint64_t)u24(a) * u24(b) >> 32);
OP3(v_mad_i32_i24, int32, I32, i24(a) * i24(b) + c);
OP3(v_mad_u32_u24, int32, U32, u24(a) * u24(b) + c);
TERNARY(v_mad_u32_u16, int32, U32, U16, U16, U32, a * b + c);
TERNARY(v_mad_i32_i16, int32, I32, I16, I16, I32, a * b + c);
SATURATING(v_mad_i32_i24, int32, I32, I32, I32, I32, saturate_i32((int64_t)i24(a) * i24(b) + c));
SATURATING(v_mad_u32_u24, int32, U32, U32, U32, U32, saturate_u32((int64_t)u24(a) * u24(b) + c));

/* In halves, since AVX2 has twice the lanes and more operations for 32 bits than for 64. */
INLINE Halves add_halves(Halves a, Halves b) {
    return (Halves){a.low + b.low, a.high + b.high + (a.low + b.low < a.low)};
}

INLINE Halves shift_left(Halves value, uint32_t amount) {
    uint32_t low = value.low << amount % 32,
             high = value.high << amount % 32 | value.low >> 1 >> (~amount % 32);
    return (Halves){amount & 32 ? 0 : low, amount & 32 ? low : high};
}

/* The flag is bit 64 of the exact sum. */
INLINE Halves add_wide(Halves a, Halves b, bool is_signed, bool *flag) {
    Halves sum = add_halves(a, b);
    uint32_t carries = (a.high & b.high) | ((a.high | b.high) & ~sum.high);
    *flag = (carries ^ (is_signed ? a.high ^ b.high : 0)) >> 31;
    return sum;
}

TERNARY(v_mad_u64_u32, int64 | CARRY_OUT, B64, U32, U32, B64,
        add_wide((Halves){a * b, (uint64_t)a * b >> 32}, c, false, &flag));
/* Its entry says I64, so that a literal keeps its sign. */
LANE_FUNCTION(v_mad_i64_i32, int64 | CARRY_OUT, B64, I32, I32, B64,
              add_wide((Halves){a * b, (int64_t)a *b >> 32}, c, true, &flag))
SAME_LANE_FUNCTION(v_mad_i64_i32, v_mad_i64_i32, v_mad_i64_i32, int64 | CARRY_OUT, I64, I32, I32, I64);
TERNARY(v_lshl_add_u64, int64, B64, B64, U32, B64,
        add_halves(shift_left(a, b % 8), c));

OP2(v_min_i32, int32, I32, MIN(a, b));
OP2(v_max_i32, int32, I32, MAX(a, b));
OP2(v_min_u32, int32, U32, MIN(a, b));
OP2(v_max_u32, int32, U32, MAX(a, b));
OP3(v_min3_i32, int32, I32, MIN3(a, b, c));
OP3(v_min3_u32, int32, U32, MIN3(a, b, c));
OP3(v_max3_i32, int32, I32, MAX3(a, b, c));
OP3(v_max3_u32, int32, U32, MAX3(a, b, c));
OP3(v_med3_i32, int32, I32, MEDIAN(a, b, c));
OP3(v_med3_u32, int32, U32, MEDIAN(a, b, c));
OP3(v_minmax_i32, int32, I32, MAX(MIN(a, b), c));
OP3(v_minmax_u32, int32, U32, MAX(MIN(a, b), c));
OP3(v_maxmin_i32, int32, I32, MIN(MAX(a, b), c));
OP3(v_maxmin_u32, int32, U32, MIN(MAX(a, b), c));

OP2(v_lshrrev_b32, valu_other, U32, b >> a % 32);
BINARY(v_ashrrev_i32, int32, I32, U32, I32, b >> a % 32);
OP2(v_lshlrev_b32, valu_other, U32, b << a % 32);
BINARY(v_lshlrev_b64, valu_other, B64, U32, B64, shift_left(b, a));
BINARY(v_lshrrev_b64, valu_other, U64, U32, U64, b >> a % 64);
BINARY(v_ashrrev_i64, int64, I64, U32, I64, b >> a % 64);

OP2(v_and_b32, valu_other, U32, a & b);
OP2(v_or_b32, valu_other, U32, a | b);
OP2(v_xor_b32, valu_other, U32, a ^ b);
OP2(v_xnor_b32, valu_other, U32, ~(a ^ b));
OP1(v_not_b32, valu_other, U32, ~a);
OP3(v_lshl_or_b32, valu_other, U32, a << b % 32 | c);
OP3(v_and_or_b32, valu_other, U32, (a & b) | c);
OP3(v_or3_b32, valu_other, U32, a | b | c);
OP3(v_xor3_b32, valu_other, U32, a ^ b ^ c);

INLINE int32_t extract_signed(int32_t value, uint32_t position, uint32_t width) {
    int32_t field = (int32_t)((uint32_t)(value >> position) << -width % 32) >> -width % 32;
    return width ? field : 0;
}

INLINE uint32_t funnel(uint32_t high, uint32_t low, uint32_t amount) {
    return low >> amount | high << 1 << (31 - amount);
}

INLINE uint32_t count_bits(uint32_t bits) {
    bits -= bits >> 1 & 0x55555555;
    bits = (bits & 0x33333333) + (bits >> 2 & 0x33333333);
    bits = (bits + (bits >> 4)) & 0x0f0f0f0f;
    bits += bits >> 8; /* the usual product would be compiled to popcnt, one lane at a time */
    return (bits + (bits >> 16)) & 0x3f;
}

/* 0 to 7 pick a byte, 8 to 11 the sign of an odd one, 12 gives 0x00 and the rest 0xff. */
INLINE uint32_t chosen_byte(uint32_t high, uint32_t low, uint32_t choice) {
    uint32_t byte = (choice & 4 ? high : low) >> (choice & 3) * 8;
    uint32_t sign = -((choice & 2 ? high : low) >> ((choice & 1) * 16 + 15) & 1);
    return (choice < 8 ? byte : choice < 12 ? sign : -(uint32_t)(choice > 12)) & 0xff;
}

INLINE uint32_t permute_bytes(uint32_t high, uint32_t low, uint32_t choices) {
    return chosen_byte(high, low, choices & 0xff) | chosen_byte(high, low, choices >> 8 & 0xff) << 8 |
           chosen_byte(high, low, choices >> 16 & 0xff) << 16 | chosen_byte(high, low, choices >> 24) << 24;
}

/* The mask of the lanes before this one, in the half of a wave that begins at `first`. */
INLINE uint32_t lanes_before(int32_t lane, int32_t first) {
    return lane < first ? 0 : lane >= first + 32 ? UINT32_MAX : (1u << (lane & 31)) - 1;
}

OP3(v_bfe_u32, int32, U32, a >> b % 32 & ((1u << c % 32) - 1));
TERNARY(v_bfe_i32, int32, I32, I32, U32, U32, extract_signed(a, b % 32, c % 32));
OP3(v_bfi_b32, valu_other, U32, (a & b) | (~a & c));
OP2(v_bfm_b32, valu_other, U32, ((1u << a % 32) - 1) << b % 32);
OP3(v_alignbit_b32, valu_other, U32, funnel(a, b, c % 32));
OP3(v_alignbyte_b32, valu_other, U32, funnel(a, b, c % 4 * 8));
OP3(v_perm_b32, valu_other, U32, permute_bytes(a, b, c));
OP1(v_bfrev_b32, valu_other, U32, reverse_bits(a) >> 32);
OP1(v_ffbh_u32, int32, U32, leading_zeroes(a, 32));
OP1(v_ffbl_b32, valu_other, U32, lowest_set_bit(a));
OP1(v_ffbh_i32, int32, I32, leading_sign_bits(a, 32));
OP2(v_bcnt_u32_b32, valu_other, U32, count_bits(a) + b);
OP2(v_mbcnt_lo_u32_b32, valu_other, U32, count_bits(a & lanes_before(lane, 0)) + b);
OP2(v_mbcnt_hi_u32_b32, valu_other, U32, count_bits(a & lanes_before(lane, 32)) + b);
