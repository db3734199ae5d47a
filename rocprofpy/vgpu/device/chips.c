#include "device/chips.h"

#include <string.h>

#include "device/perfmon_blocks.h"

/* Lanes 0 to 3 go with 20 to 23, and so on. With twice the banks, two such passes become one. */
static const uint32_t CROSSED_QUADS[] = {0x00f0000f, 0x000f00f0, 0xf0000f00, 0x0f00f000};
static const uint32_t PAIRS_OF_CROSSED_QUADS[] = {0x0ff0f00f, 0xf00f0ff0};

static const RocmRelease ROCM_6 = {"6", "hsa_amd_vmem_map"}, ROCM_6_4 = {"6.4", "hsa_amd_signal_wait_all"};

const Chip CHIPS[CHIP_COUNT] = {
    {
        .name = "gfx90a",
        .instructions = &GFX90A_INSTRUCTIONS,
        .has_ieee_mode = true,
        .scratch = {1024, 13},
        .lds_banks = {32},
        .counters = &GFX9_COUNTERS,
    },
    {
        .name = "gfx942",
        .instructions = &GFX942_INSTRUCTIONS,
        .has_ieee_mode = true,
        .generic_target = "gfx9-4-generic",
        .oldest_rocm = &ROCM_6,
        .has_architected_scratch = true,
        .preloads_arguments = true,
        .scratch = {1024, 13},
        .lds_banks = {32, CROSSED_QUADS, CROSSED_QUADS},
        .counters = &GFX9_COUNTERS,
    },
    {
        .name = "gfx950",
        .instructions = &GFX950_INSTRUCTIONS,
        .has_ieee_mode = true,
        .generic_target = "gfx9-4-generic",
        .oldest_rocm = &ROCM_6_4,
        .has_architected_scratch = true,
        .preloads_arguments = true,
        .scratch = {1024, 13},
        .lds_banks = {64, CROSSED_QUADS, PAIRS_OF_CROSSED_QUADS},
        .counters = &GFX9_COUNTERS,
    },
    {
        .name = "gfx1100",
        .instructions = &GFX1100_INSTRUCTIONS,
        .has_ieee_mode = true,
        .generic_target = "gfx11-generic",
        .oldest_rocm = &ROCM_6,
        .has_wave32 = true,
        .has_workgroup_processors = true,
        .has_architected_scratch = true,
        .scratch = {256, 15, .counts_waves_by_engine = true},
        .lds_banks = {32, CROSSED_QUADS, CROSSED_QUADS},
        .counters = &GFX11_COUNTERS,
    },
    {
        .name = "gfx1201",
        .instructions = &GFX1201_INSTRUCTIONS,
        .has_ids_in_temporaries = true,
        .generic_target = "gfx12-generic",
        .oldest_rocm = &ROCM_6,
        .has_wave32 = true,
        .has_workgroup_processors = true,
        .has_architected_scratch = true,
        .scratch = {256, 18, .counts_waves_by_engine = true},
        .lds_banks = {32},
        .counters = &GFX12_COUNTERS,
    },
};

const Chip *chip_named(const char *name) {
    for (const Chip *chip = CHIPS; chip < CHIPS + CHIP_COUNT; chip++)
        if (strcmp(chip->name, name) == 0) return chip;
    return NULL;
}
