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

enum { CHIP_COUNT = 5 };

/* ROCr has no version to ask for, so a release is known by a function that came with it. */
typedef struct {
    const char *version, *new_function;
} RocmRelease;

/* How ROCr describes a queue's scratch memory, in COMPUTE_TMPRING_SIZE. */
typedef struct {
    uint16_t unit_bytes, size_bits; /* of each wave's share */
    bool counts_waves_by_engine;    /* and not by XCC */
} ScratchFormat;

/* See shader/lds_banks.c, and the manual for what was measured. */
typedef struct {
    unsigned for_reads;
    const uint32_t
        *wide_read_passes; /* of 16-byte reads: the lanes of each, in half a wave. NULL if in a row */
} LdsBanks;

typedef struct {
    const char *name;
    const char *generic_target;     /* whose code also runs on it, or NULL */
    const RocmRelease *oldest_rocm; /* NULL if any will do */
    uint64_t instruction_groups;
    bool has_wave32;               /* beside waves of 64, as each kernel's descriptor chooses */
    bool has_workgroup_processors; /* pairs of CUs, in shader arrays */
    bool has_architected_scratch;  /* the hardware sets FLAT_SCRATCH, and takes both kinds of address */
    bool preloads_arguments;       /* into scalar registers */
    ScratchFormat scratch;
    LdsBanks lds_banks;
} Chip;

/* The oldest comes first. */
extern const Chip CHIPS[CHIP_COUNT];

/* NULL if there is none. */
const Chip *chip_named(const char *name);
