/* How each operand type appears in a table entry's expression. f16 values are widened to float. */
#pragma once

#include "shader/instruction.h"
#include "shader/numbers.h"

typedef struct {
    uint32_t low, high;
} Halves;

/* From and to the raw value: one word, or two for the 64-bit types. */
#define OPERAND_TYPE(name, type, from_bits, to_bits)                                         \
    typedef type name##_value;                                                               \
    INLINE type name##_from(UNUSED uint32_t low, UNUSED uint32_t high) { return from_bits; } \
    INLINE Halves name##_bits(UNUSED type value) { return to_bits; }

INLINE uint64_t join(uint32_t low, uint32_t high) { return low | (uint64_t)high << 32; }

INLINE Halves split(uint64_t value) { return (Halves){value, value >> 32}; }

INLINE Halves one_word(uint32_t value) { return (Halves){value, 0}; }

OPERAND_TYPE(NONE, uint32_t, 0, one_word(0))
OPERAND_TYPE(U16, uint32_t, low & 0xffff, one_word(value & 0xffff))
OPERAND_TYPE(I16, int32_t, (int32_t)(low << 16) >> 16, one_word(value & 0xffff))
OPERAND_TYPE(F16, float, float_from_half(low), one_word(half_from_float(value)))
OPERAND_TYPE(U32, uint32_t, low, one_word(value))
OPERAND_TYPE(I32, int32_t, low, one_word(value))
OPERAND_TYPE(F32, float, float_from_bits(low), one_word(bits_of_float(value)))
OPERAND_TYPE(PAIR, uint32_t, low, one_word(value))
OPERAND_TYPE(U64, uint64_t, join(low, high), split(value))
OPERAND_TYPE(I64, int64_t, join(low, high), split(value))
OPERAND_TYPE(F64, double, double_from_bits(join(low, high)), split(bits_of_double(value)))
OPERAND_TYPE(B64, Halves, ((Halves){low, high}), value)
