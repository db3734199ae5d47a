#include "device/chips.h"

#include <string.h>

/* As measured on an MI300X: lanes 0 to 3 go with 20 to 23, and so on. */
static const uint32_t CROSSED_QUADS[WIDE_PASSES_PER_HALF_WAVE] = {0x00f0000f, 0x000f00f0, 0xf0000f00,
                                                                  0x0f00f000};

const Chip CHIPS[CHIP_COUNT] = {
    {
        .name = "gfx90a",
        .instruction_groups = UNFUSED_MULTIPLY_ADD | L2_INVALIDATION | CDNA2_MATRIX,
    },
    {
        .name = "gfx942",
        .generic_target = "gfx9-4-generic",
        .needs_rocm_6 = true,
        .instruction_groups = FMA_WITH_LITERAL | WIDE_MOVE_AND_ADD | PACKED_ATOMICS | LOADS_INTO_LDS |
                              SCOPED_INVALIDATION | CDNA3_MATRIX | EIGHT_BIT_FLOATS,
        .has_architected_scratch = true,
        .preloads_arguments = true,
        .wide_read_passes = CROSSED_QUADS,
    },
};

const Chip *chip_named(const char *name) {
    for (const Chip *chip = CHIPS; chip < CHIPS + CHIP_COUNT; chip++)
        if (strcmp(chip->name, name) == 0) return chip;
    return NULL;
}
