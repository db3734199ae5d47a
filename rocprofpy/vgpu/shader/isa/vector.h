/*
 * The form of a vector table entry: name, event and flags, the types of the result and the sources, and an
 * expression for one lane. It sees the sources as `a`, `b` and `c`, and its own number as `lane`. With
 * CARRY_IN it may read `carry`, and with CARRY_OUT set `flag`.
 */
#pragma once

#include "shader/isa/types.h"
#include "shader/team_vectors.h"

/* A 64-bit number's words lie in two rows. Hosts interleave those quicker than they shift and join them. */
INLINE bool is_interleaved(Type type) { return type >= U64 && type != B64; }

typedef union {
    uint32_t words[2 * 32];
    uint64_t values[32];
} Interleaved;

#define SOURCE_HALF(name, T)                                              \
    _Alignas(32) Interleaved name##_half;                                 \
    if (is_interleaved(T))                                                \
        EACH_BIT(bit) {                                                   \
            name##_half.words[2 * bit] = rows_##name[0][first + bit];     \
            name##_half.words[2 * bit + 1] = rows_##name[1][first + bit]; \
        }
#define SOURCE_LANE(name, T)                                                   \
    UNUSED T##_value name =                                                    \
        is_interleaved(T)                                                      \
            ? T##_from(name##_half.values[bit], name##_half.values[bit] >> 32) \
            : T##_from(T == NONE ? 0 : rows_##name[0][lane], T == B64 ? rows_##name[1][lane] : 0)

#define ONE_LANE(D, A, B, C, ...)                                               \
    SOURCE_LANE(a, A);                                                          \
    SOURCE_LANE(b, B);                                                          \
    SOURCE_LANE(c, C);                                                          \
    UNUSED bool flag = false;                                                   \
    Halves bits = D##_bits((__VA_ARGS__));                                      \
    if (is_interleaved(D)) result_half.values[bit] = join(bits.low, bits.high); \
    else if (D != NONE) result[0][lane] = bits.low;                             \
    if (D == B64) result[1][lane] = bits.high;

#define LANE_FUNCTION(name, kind, D, A, B, C, ...)                                                          \
    INLINE void name(LaneWork *restrict work) {                                                             \
        for (size_t member = 0; member < work->size; member++) {                                            \
            const Wave *wave = work->waves[member];                                                         \
            Row *result = rows_at(wave, work->result);                                                      \
            const Row *rows_a = rows_at(wave, work->sources[0]), *rows_b = rows_at(wave, work->sources[1]); \
            const Row *rows_c = rows_at(wave, work->sources[2]);                                            \
            uint64_t mask = scalar64(wave, work->carry_in), flags = 0;                                      \
            for (size_t first = 0; first == 0 || (first == 32 && work->halves == 2); first += 32) {         \
                _Alignas(32) uint32_t flagged[32];                                                          \
                uint32_t bits_in = mask >> first;                                                           \
                SOURCE_HALF(a, A);                                                                          \
                SOURCE_HALF(b, B);                                                                          \
                SOURCE_HALF(c, C);                                                                          \
                _Alignas(32) Interleaved result_half;                                                       \
                EACH_BIT(bit) {                                                                             \
                    size_t lane = first + bit;                                                              \
                    UNUSED uint32_t carry = (EVENT_##kind) & CARRY_IN ? (bits_in & BIT[bit]) != 0 : 0;      \
                    ONE_LANE(D, A, B, C, __VA_ARGS__)                                                       \
                    flagged[bit] = -(uint32_t)flag;                                                         \
                }                                                                                           \
                if (is_interleaved(D))                                                                      \
                    EACH_BIT(bit) {                                                                         \
                        result[0][first + bit] = result_half.words[2 * bit];                                \
                        result[1][first + bit] = result_half.words[2 * bit + 1];                            \
                    }                                                                                       \
                if ((EVENT_##kind) & CARRY_OUT) flags |= (uint64_t)signs_of_half(flagged) << first;         \
            }                                                                                               \
            if ((EVENT_##kind) & CARRY_OUT) work->carry_out[member] = flags;                                \
        }                                                                                                   \
    }                                                                                                       \
    TWO_BUILDS(__attribute__((noinline)) static, void, name, (LaneWork * work), (work))                     \
    VECTOR_HANDLER(name, baseline)                                                                          \
    VECTOR_HANDLER(name, avx2)

/* An entry that shares another's lane function. */
#define SAME_LANE_FUNCTION(identifier, name, lane_function, kind, D, A, B, C)                           \
    OPCODE(identifier, #name, EVENT_##kind, D, {A, B, C}, .lane_functions = BOTH_BUILDS(lane_function), \
           .has_lane_function = true, .team_handlers = BOTH_BUILDS(lane_function##_in_team))

#define TERNARY(name, kind, D, A, B, C, ...)           \
    LANE_FUNCTION(name, kind, D, A, B, C, __VA_ARGS__) \
    SAME_LANE_FUNCTION(name, name, name, kind, D, A, B, C)
#define BINARY(name, kind, D, A, B, ...) TERNARY(name, kind, D, A, B, NONE, __VA_ARGS__)
#define UNARY(name, kind, D, A, ...) TERNARY(name, kind, D, A, NONE, NONE, __VA_ARGS__)

/* The same, when all operands have one type. */
#define OP1(name, kind, T, ...) UNARY(name, kind, T, T, __VA_ARGS__)
#define OP2(name, kind, T, ...) BINARY(name, kind, T, T, T, __VA_ARGS__)
#define OP3(name, kind, T, ...) TERNARY(name, kind, T, T, T, T, __VA_ARGS__)

/* The packed instruction that applies `lane_function` to both elements. */
#define PACKED2(name, event, T, lane_function) \
    SAME_LANE_FUNCTION(name, name, lane_function, event | PACKED, T, T, T, NONE)
#define PACKED3(name, event, T, lane_function) \
    SAME_LANE_FUNCTION(name, name, lane_function, event | PACKED, T, T, T, T)

/* What an integer instruction does when its clamp bit is set. */
#define SATURATING(name, kind, D, A, B, C, ...)                \
    LANE_FUNCTION(name##_clamp, kind, D, A, B, C, __VA_ARGS__) \
    SAME_LANE_FUNCTION(name##_clamp, name, name##_clamp, kind | SATURATES, D, A, B, C)

/* An instruction that is more than arithmetic on lanes: its result's type, then its sources'. The handler's
 * body follows. */
#define SPECIAL(name, kind, D, ...)                                                \
    HANDLER(name);                                                                 \
    OPCODE(name, #name, EVENT_##kind, D, {__VA_ARGS__}, .handlers = {name, name}); \
    HANDLER(name)

#define MIN3(a, b, c) MIN(MIN(a, b), c)
#define MAX3(a, b, c) MAX(MAX(a, b), c)
#define MEDIAN(a, b, c) MAX(MIN(a, b), MIN(MAX(a, b), c))
