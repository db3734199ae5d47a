/* The table of chips. Other code asks a row for a property, and names no chip. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "shader/instruction_set.h"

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
    /* The lanes of each pass, in half a wave. NULL where they are in a row. */
    const uint32_t *reads_of_12_bytes, *reads_of_16_bytes;
} LdsBanks;

typedef struct {
    const char *name;
    const char *generic_target;     /* whose code also runs on it, or NULL */
    const RocmRelease *oldest_rocm; /* NULL if any will do */
    const InstructionSet *instructions;
    bool has_wave32;               /* beside waves of 64, as each kernel's descriptor chooses */
    bool has_workgroup_processors; /* pairs of CUs, in shader arrays */
    bool has_architected_scratch;  /* the hardware sets FLAT_SCRATCH, and takes both kinds of address */
    bool preloads_arguments;       /* into scalar registers */
    bool has_ids_in_temporaries;   /* a workgroup's, in ttmp9 and ttmp7 */
    bool has_ieee_mode;            /* and DX10_CLAMP. Without the two bits, a clamped NaN is always 0 */
    ScratchFormat scratch;
    LdsBanks lds_banks;
    const struct CounterRegisters *counters;
} Chip;

/* The oldest comes first. */
extern const Chip CHIPS[CHIP_COUNT];

/* NULL if there is none. */
const Chip *chip_named(const char *name);
