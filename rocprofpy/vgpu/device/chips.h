/* The table of chips. Other code asks a row for a property, and names no chip. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Groups of instructions. An opcode's code carries the bit of the group that it needs. */
#define INSTRUCTION_GROUP(index) (1ull << (32 + (index)))
#define UNFUSED_MULTIPLY_ADD INSTRUCTION_GROUP(0)
#define FMA_WITH_LITERAL INSTRUCTION_GROUP(1)
#define WIDE_MOVE_AND_ADD INSTRUCTION_GROUP(2)
#define PACKED_ATOMICS INSTRUCTION_GROUP(3)
#define LOADS_INTO_LDS INSTRUCTION_GROUP(4)
#define L2_INVALIDATION INSTRUCTION_GROUP(5)
#define SCOPED_INVALIDATION INSTRUCTION_GROUP(6)
#define CDNA2_MATRIX INSTRUCTION_GROUP(7)
#define CDNA3_MATRIX INSTRUCTION_GROUP(8)
#define EIGHT_BIT_FLOATS INSTRUCTION_GROUP(9)
#define ALL_INSTRUCTION_GROUPS (~0ull << 32)

enum { CHIP_COUNT = 2, WIDE_PASSES_PER_HALF_WAVE = 4 };

typedef struct {
    const char *name;
    const char *generic_target; /* whose code also runs on it, or NULL */
    bool needs_rocm_6;
    uint64_t instruction_groups;
    bool
        has_architected_scratch; /* the hardware sets FLAT_SCRATCH, and scratch takes both kinds of address */
    bool preloads_arguments;     /* into scalar registers */
    const uint32_t
        *wide_read_passes; /* of 16-byte LDS reads: the lanes of each, in half a wave. NULL if not known */
} Chip;

/* The oldest comes first. */
extern const Chip CHIPS[CHIP_COUNT];

/* NULL if there is none. */
const Chip *chip_named(const char *name);
