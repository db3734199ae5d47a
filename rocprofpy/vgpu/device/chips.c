#include "device/chips.h"

#include <string.h>

/* Lanes 0 to 3 go with 20 to 23, and so on. With twice the banks, two such passes become one. */
static const uint32_t CROSSED_QUADS[] = {0x00f0000f, 0x000f00f0, 0xf0000f00, 0x0f00f000};
static const uint32_t PAIRS_OF_CROSSED_QUADS[] = {0x0ff0f00f, 0xf00f0ff0};

static const RocmRelease ROCM_6 = {"6", "hsa_amd_vmem_map"}, ROCM_6_4 = {"6.4", "hsa_amd_signal_wait_all"};

#define CDNA3_GROUPS                                                                                \
    (FMA_WITH_LITERAL | WIDE_MOVE_AND_ADD | PACKED_ATOMICS | LOADS_INTO_LDS | SCOPED_INVALIDATION | \
     CDNA3_MATRIX)

const Chip CHIPS[CHIP_COUNT] = {
    {
        .name = "gfx90a",
        .instruction_groups = UNFUSED_MULTIPLY_ADD | L2_INVALIDATION | CDNA2_MATRIX,
        .scratch = {1024, 13},
        .lds_banks = {32},
    },
    {
        .name = "gfx942",
        .generic_target = "gfx9-4-generic",
        .oldest_rocm = &ROCM_6,
        .instruction_groups = CDNA3_GROUPS | EIGHT_BIT_FLOATS,
        .has_architected_scratch = true,
        .preloads_arguments = true,
        .scratch = {1024, 13},
        .lds_banks = {32, CROSSED_QUADS},
    },
    {
        .name = "gfx950",
        .generic_target = "gfx9-4-generic",
        .oldest_rocm = &ROCM_6_4,
        .instruction_groups = CDNA3_GROUPS,
        .has_architected_scratch = true,
        .preloads_arguments = true,
        .scratch = {1024, 13},
        .lds_banks = {64, PAIRS_OF_CROSSED_QUADS},
    },
    {
        .name = "gfx1100",
        .generic_target = "gfx11-generic",
        .oldest_rocm = &ROCM_6,
        .has_wave32 = true,
        .has_workgroup_processors = true,
        .has_architected_scratch = true,
        .scratch = {256, 15, .counts_waves_by_engine = true},
        .lds_banks = {32, CROSSED_QUADS},
    },
    {
        .name = "gfx1201",
        .generic_target = "gfx12-generic",
        .oldest_rocm = &ROCM_6,
        .has_wave32 = true,
        .has_workgroup_processors = true,
        .has_architected_scratch = true,
        .scratch = {256, 18, .counts_waves_by_engine = true},
        .lds_banks = {32},
    },
};

const Chip *chip_named(const char *name) {
    for (const Chip *chip = CHIPS; chip < CHIPS + CHIP_COUNT; chip++)
        if (strcmp(chip->name, name) == 0) return chip;
    return NULL;
}
