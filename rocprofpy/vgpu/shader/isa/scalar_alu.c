/*
 * Scalar arithmetic. An entry gives the types of the result and the sources, then an expression of the
 * sources `a` and `b`, the old result `d` and `scc`, which it may assign.
 */
#include "shader/isa/types.h"
#include "shader/team.h"

#define scc wave->s[SCC]

#define READ(T, operand) (T == NONE ? 0 : T >= U64 ? scalar64(wave, operand) : scalar32(wave, operand))

#define FLAGGED(name, flags, D, A, B, ...)                                                      \
    INLINE void name(Wave *wave, const Instruction *in) {                                       \
        UNUSED A##_value a = READ(A, &in->sources[0]);                                          \
        UNUSED B##_value b = READ(B, &in->sources[1]);                                          \
        D##_value d = D >= U64 ? scalar_pair(wave, in->target) : wave->s[in->target];           \
        d = (__VA_ARGS__);                                                                      \
        if (D >= U64) set_scalar_pair(wave, in->target, d);                                     \
        else if (D != NONE) wave->s[in->target] = d;                                            \
    }                                                                                           \
    TEAM_HANDLER(name##_in_team) {                                                              \
        EACH_WAVE(wave, team) name(wave, in);                                                   \
        if (((flags) & WRITES_EXEC) || (D != NONE && in->target / 2 == EXEC / 2)) survey(team); \
        return next(in);                                                                        \
    }                                                                                           \
    OPCODE(name, #name, EVENT_salu | flags, D, {A, B}, .team_handlers = {name##_in_team, name##_in_team})
#define SALU(name, ...) FLAGGED(name, 0, __VA_ARGS__)

/* SCC becomes whether the result is not zero. */
#define TESTED(name, D, A, B, ...) SALU(name, D, A, B, d = (__VA_ARGS__), scc = d != 0, d)
#define COMPARE(name, A, B, ...) SALU(name, NONE, A, B, scc = (__VA_ARGS__))

#define BOTH_WIDTHS(FORM, name, B32, B64, ...)    \
    FORM(name##_b32, U32, U32, B32, __VA_ARGS__); \
    FORM(name##_b64, U64, U64, B64, __VA_ARGS__)
#define LOGIC(name, ...) BOTH_WIDTHS(TESTED, name, U32, U64, __VA_ARGS__)
#define WIDTH (sizeof a * 8)

/* The result and the carry out of a sum that was computed in 64 bits. */
#define WITH_CARRY(sum)        \
    ({                         \
        uint64_t wide = (sum); \
        scc = wide >> 32 != 0; \
        wide;                  \
    })

SALU(s_add_u32, U32, U32, U32, WITH_CARRY((uint64_t)a + b));
SALU(s_sub_u32, U32, U32, U32, WITH_CARRY((uint64_t)a - b));
SALU(s_add_i32, I32, I32, I32, scc = __builtin_add_overflow(a, b, &d), d);
SALU(s_sub_i32, I32, I32, I32, scc = __builtin_sub_overflow(a, b, &d), d);
SALU(s_addc_u32, U32, U32, U32, WITH_CARRY((uint64_t)a + b + scc));
SALU(s_subb_u32, U32, U32, U32, WITH_CARRY((uint64_t)a - b - scc));
SALU(s_min_i32, I32, I32, I32, (scc = a < b) ? a : b);
SALU(s_min_u32, U32, U32, U32, (scc = a < b) ? a : b);
SALU(s_max_i32, I32, I32, I32, (scc = a > b) ? a : b);
SALU(s_max_u32, U32, U32, U32, (scc = a > b) ? a : b);
SALU(s_mul_i32, U32, U32, U32, a * b);
SALU(s_mul_hi_u32, U32, U32, U32, (uint64_t)a * b >> 32);
SALU(s_mul_hi_i32, I32, I32, I32, (int64_t)a * b >> 32);
SALU(s_add_u64, U64, U64, U64, a + b);
SALU(s_sub_u64, U64, U64, U64, a - b);
SALU(s_mul_u64, U64, U64, U64, a * b);
SALU(s_lshl1_add_u32, U32, U32, U32, WITH_CARRY(((uint64_t)a << 1) + b));
SALU(s_lshl2_add_u32, U32, U32, U32, WITH_CARRY(((uint64_t)a << 2) + b));
SALU(s_lshl3_add_u32, U32, U32, U32, WITH_CARRY(((uint64_t)a << 3) + b));
SALU(s_lshl4_add_u32, U32, U32, U32, WITH_CARRY(((uint64_t)a << 4) + b));
SALU(s_addk_i32, I32, NONE, I32, scc = __builtin_add_overflow(d, b, &d), d);
SALU(s_mulk_i32, I32, NONE, I32, d * b);
TESTED(s_abs_i32, I32, I32, NONE, a < 0 ? -a : a);
TESTED(s_absdiff_i32, I32, I32, I32, a - b < 0 ? b - a : a - b);

BOTH_WIDTHS(SALU, s_mov, NONE, NONE, a);
BOTH_WIDTHS(SALU, s_cmov, NONE, NONE, scc ? a : d);
BOTH_WIDTHS(SALU, s_cselect, U32, U64, scc ? a : b);
SALU(s_movk_i32, I32, NONE, I32, b);
SALU(s_cmovk_i32, I32, NONE, I32, scc ? b : d);
SALU(s_sext_i32_i8, I32, I32, NONE, (int8_t)a);
SALU(s_sext_i32_i16, I32, I32, NONE, (int16_t)a);
SALU(s_pack_ll_b32_b16, U32, U32, U32, (a & 0xffff) | b << 16);
SALU(s_pack_lh_b32_b16, U32, U32, U32, (a & 0xffff) | (b & 0xffff0000));
SALU(s_pack_hl_b32_b16, U32, U32, U32, a >> 16 | b << 16);
SALU(s_pack_hh_b32_b16, U32, U32, U32, a >> 16 | (b & 0xffff0000));

LOGIC(s_and, a & b);
LOGIC(s_or, a | b);
LOGIC(s_xor, a ^ b);
LOGIC(s_andn2, a & ~b);
LOGIC(s_orn2, a | ~b);
LOGIC(s_nand, ~(a & b));
LOGIC(s_nor, ~(a | b));
LOGIC(s_xnor, ~(a ^ b));
BOTH_WIDTHS(TESTED, s_not, NONE, NONE, ~a);
BOTH_WIDTHS(TESTED, s_lshl, U32, U32, a << b % WIDTH);
BOTH_WIDTHS(TESTED, s_lshr, U32, U32, a >> b % WIDTH);
TESTED(s_ashr_i32, I32, I32, U32, a >> b % WIDTH);
TESTED(s_ashr_i64, I64, I64, U32, a >> b % WIDTH);

/* `control` holds the field's position, and from bit 16 its width. */
INLINE uint64_t extract(uint64_t value, uint32_t control, unsigned size, bool is_signed) {
    unsigned position = control % size, width = control >> 16 & 0x7f, spare = 64 - MIN(width, 64);
    uint64_t shifted = is_signed ? (uint64_t)((int64_t)value >> position) : value >> position;
    return !width      ? 0
           : is_signed ? (uint64_t)((int64_t)(shifted << spare) >> spare)
                       : shifted << spare >> spare;
}

/* Bit 0 of each group of four, set if any bit of the group is. */
INLINE uint64_t any_in_quads(uint64_t bits) {
    return (bits | bits >> 1 | bits >> 2 | bits >> 3) & 0x1111111111111111;
}

static uint64_t respace(uint64_t bits, unsigned from, unsigned to) {
    uint64_t result = 0;
    for (unsigned i = 0; i * MAX(from, to) < 64; i++) result |= (bits >> i * from & 1) << i * to;
    return result;
}

TESTED(s_bfe_u32, U32, U32, U32, extract(a, b, WIDTH, false));
TESTED(s_bfe_i32, I32, I32, U32, extract(a, b, WIDTH, true));
TESTED(s_bfe_u64, U64, U64, U32, extract(a, b, WIDTH, false));
TESTED(s_bfe_i64, I64, I64, U32, extract(a, b, WIDTH, true));
SALU(s_bfm_b32, U32, U32, U32, ((1u << a % 32) - 1) << b % 32);
SALU(s_bfm_b64, U64, U32, U32, ((1ull << a % 64) - 1) << b % 64);
BOTH_WIDTHS(SALU, s_brev, NONE, NONE, reverse_bits(a) >> (64 - WIDTH));
BOTH_WIDTHS(TESTED, s_wqm, NONE, NONE, any_in_quads(a) * 15);
BOTH_WIDTHS(TESTED, s_quadmask, NONE, NONE, respace(any_in_quads(a), 4, 1));
SALU(s_bitreplicate_b64_b32, U64, U32, NONE, respace(a, 1, 2) * 3);
TESTED(s_bcnt0_i32_b32, U32, U32, NONE, __builtin_popcount(~a));
TESTED(s_bcnt0_i32_b64, U32, U64, NONE, __builtin_popcountll(~a));
TESTED(s_bcnt1_i32_b32, U32, U32, NONE, __builtin_popcount(a));
TESTED(s_bcnt1_i32_b64, U32, U64, NONE, __builtin_popcountll(a));
SALU(s_ff0_i32_b32, I32, U32, NONE, lowest_set_bit(~a));
SALU(s_ff0_i32_b64, I32, U64, NONE, lowest_set_bit(~a));
SALU(s_ff1_i32_b32, I32, U32, NONE, lowest_set_bit(a));
SALU(s_ff1_i32_b64, I32, U64, NONE, lowest_set_bit(a));
SALU(s_flbit_i32_b32, I32, U32, NONE, leading_zeroes(a, WIDTH));
SALU(s_flbit_i32_b64, I32, U64, NONE, leading_zeroes(a, WIDTH));
SALU(s_flbit_i32, I32, I32, NONE, leading_sign_bits(a, WIDTH));
SALU(s_flbit_i32_i64, I32, I64, NONE, leading_sign_bits(a, WIDTH));
SALU(s_bitset0_b32, U32, U32, NONE, d & ~(1u << a % 32));
SALU(s_bitset0_b64, U64, U32, NONE, d & ~(1ull << a % 64));
SALU(s_bitset1_b32, U32, U32, NONE, d | 1u << a % 32);
SALU(s_bitset1_b64, U64, U32, NONE, d | 1ull << a % 64);

#define RELATION(name, operator)                          \
    COMPARE(s_cmp_##name##_i32, I32, I32, a operator b);  \
    COMPARE(s_cmp_##name##_u32, U32, U32, a operator b);  \
    COMPARE(s_cmpk_##name##_i32, I32, I32, a operator b); \
    COMPARE(s_cmpk_##name##_u32, U32, U32, a operator b)

RELATION(eq, ==);
RELATION(lg, !=);
RELATION(gt, >);
RELATION(ge, >=);
RELATION(lt, <);
RELATION(le, <=);
COMPARE(s_cmp_eq_u64, U64, U64, a == b);
COMPARE(s_cmp_lg_u64, U64, U64, a != b);
COMPARE(s_bitcmp0_b32, U32, U32, ~a >> b % WIDTH & 1);
COMPARE(s_bitcmp1_b32, U32, U32, a >> b % WIDTH & 1);
COMPARE(s_bitcmp0_b64, U64, U32, ~a >> b % WIDTH & 1);
COMPARE(s_bitcmp1_b64, U64, U32, a >> b % WIDTH & 1);

/* EXEC becomes an expression of `a` and the old `exec`. The result is one of the two masks. */
#define MASK_OF(name, T, result, ...)                             \
    FLAGGED(name, WRITES_EXEC, T, T, NONE, ({                     \
                T##_value exec = active_lanes(wave);              \
                T##_value changed = (__VA_ARGS__);                \
                memcpy(&wave->s[EXEC], &changed, sizeof changed); \
                scc = changed != 0;                               \
                result;                                           \
            }))
#define MASK(name, ...)                    \
    MASK_OF(name##_b32, U32, __VA_ARGS__); \
    MASK_OF(name##_b64, U64, __VA_ARGS__)

MASK(s_and_saveexec, exec, a & exec);
MASK(s_or_saveexec, exec, a | exec);
MASK(s_xor_saveexec, exec, a ^ exec);
MASK(s_andn2_saveexec, exec, a & ~exec);
MASK(s_orn2_saveexec, exec, a | ~exec);
MASK(s_nand_saveexec, exec, ~(a & exec));
MASK(s_nor_saveexec, exec, ~(a | exec));
MASK(s_xnor_saveexec, exec, ~(a ^ exec));
MASK(s_andn1_saveexec, exec, ~a & exec);
MASK(s_orn1_saveexec, exec, ~a | exec);
MASK(s_andn1_wrexec, changed, ~a & exec);
MASK(s_andn2_wrexec, changed, a & ~exec);

/* The registers that M0 counts to from `index`. */
static uint32_t *relative(Wave *wave, const Instruction *in, unsigned index, unsigned count) {
    if ((uint64_t)index + wave->s[M0] + count > EXEC)
        wave_fault(wave, in, "the index %u is beyond the scalar registers", wave->s[M0]);
    return &wave->s[index + wave->s[M0]];
}

BOTH_WIDTHS(SALU, s_movrels, NONE, NONE,
            memcpy(&d, relative(wave, in, in->sources[0].index, WIDTH / 32), sizeof d), d);
BOTH_WIDTHS(SALU, s_movreld, NONE, NONE, memcpy(relative(wave, in, in->target, WIDTH / 32), &a, sizeof a),
            scalar_pair(wave, in->target));
