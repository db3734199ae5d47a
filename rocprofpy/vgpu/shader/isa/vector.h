/*
 * The form of a vector table entry: name, code, tally, the types of the result and the sources, and an
 * expression for one lane. It sees the sources as `a`, `b` and `c`, and its own number as `lane`. With
 * CARRY_IN it may read `carry`, and with CARRY_OUT set `flag`.
 */
#pragma once

#include "shader/isa/types.h"

#define ONE_LANE(D, A, B, C, ...)                \
    UNUSED A##_value a = load_##A(rows_a, lane); \
    UNUSED B##_value b = load_##B(rows_b, lane); \
    UNUSED C##_value c = load_##C(rows_c, lane); \
    UNUSED bool flag = false;                    \
    store_##D(result, lane, (__VA_ARGS__));

#define KERNEL_PARAMETERS \
    (Row * result, const Row *rows_a, const Row *rows_b, const Row *rows_c, uint64_t mask)

#define KERNEL(name, code, D, A, B, C, ...)                        \
    INLINE uint64_t name KERNEL_PARAMETERS {                       \
        uint64_t flags = 0;                                        \
        if (!((code) & (CARRY_IN | CARRY_OUT))) {                  \
            EACH_LANE(lane) {                                      \
                UNUSED uint32_t carry = 0;                         \
                ONE_LANE(D, A, B, C, __VA_ARGS__)                  \
            }                                                      \
            return flags;                                          \
        }                                                          \
        for (size_t first = 0; first < LANES; first += 32) {       \
            uint32_t bits_in = mask >> first, bits_out = 0;        \
            EACH_BIT(bit) {                                        \
                size_t lane = first + bit;                         \
                UNUSED uint32_t carry = (bits_in & BIT[bit]) != 0; \
                ONE_LANE(D, A, B, C, __VA_ARGS__)                  \
                bits_out |= BIT[bit] & -(uint32_t)flag;            \
            }                                                      \
            flags |= (uint64_t)bits_out << first;                  \
        }                                                          \
        return flags;                                              \
    }                                                              \
    TWO_BUILDS(static, uint64_t, name, KERNEL_PARAMETERS, (result, rows_a, rows_b, rows_c, mask))

/* An entry that shares another's kernel. */
#define SAME_KERNEL(identifier, name, kernel, code, tally, D, A, B, C)                           \
    OPCODE(identifier, #name, code, TALLY_##tally, D, {A, B, C}, .kernels = BOTH_BUILDS(kernel), \
           .has_kernel = true)

#define TERNARY(name, code, tally, D, A, B, C, ...) \
    KERNEL(name, code, D, A, B, C, __VA_ARGS__)     \
    SAME_KERNEL(name, name, name, code, tally, D, A, B, C)
#define BINARY(name, code, tally, D, A, B, ...) TERNARY(name, code, tally, D, A, B, NONE, __VA_ARGS__)
#define UNARY(name, code, tally, D, A, ...) TERNARY(name, code, tally, D, A, NONE, NONE, __VA_ARGS__)

/* The same, when all operands have one type. */
#define OP1(name, code, tally, T, ...) UNARY(name, code, tally, T, T, __VA_ARGS__)
#define OP2(name, code, tally, T, ...) BINARY(name, code, tally, T, T, T, __VA_ARGS__)
#define OP3(name, code, tally, T, ...) TERNARY(name, code, tally, T, T, T, T, __VA_ARGS__)

/* The packed instruction that applies `kernel` to both elements. */
#define PACKED2(name, number, tally, T, kernel) \
    SAME_KERNEL(name, name, kernel, VOP3P(number) | PACKED, tally, T, T, T, NONE)
#define PACKED3(name, number, tally, T, kernel) \
    SAME_KERNEL(name, name, kernel, VOP3P(number) | PACKED, tally, T, T, T, T)

/* What an integer instruction does when its clamp bit is set. */
#define SATURATING(name, code, tally, D, A, B, C, ...)  \
    KERNEL(name##_clamp, code, D, A, B, C, __VA_ARGS__) \
    SAME_KERNEL(name##_clamp, name, name##_clamp, (code) | SATURATES, tally, D, A, B, C)

/* An instruction that is more than arithmetic on lanes. The handler's body follows. */
#define SPECIAL(name, code, tally, D, A, B)                                        \
    HANDLER(name);                                                                 \
    OPCODE(name, #name, code, TALLY_##tally, D, {A, B}, .handlers = {name, name}); \
    HANDLER(name)

#define MIN3(a, b, c) MIN(MIN(a, b), c)
#define MAX3(a, b, c) MAX(MAX(a, b), c)
#define MEDIAN(a, b, c) MAX(MIN(a, b), MIN(MAX(a, b), c))
