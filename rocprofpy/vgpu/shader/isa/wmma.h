/* How many registers the matrices of a Radeon's 16 x 16 x K product take. */
#pragma once

#include "shader/instruction.h"
#include "shader/instruction_set.h"

enum { WMMA_SIZE = 16 };

typedef enum { OF_INT4, OF_INT8, OF_FP8, OF_BF8, OF_F16, OF_BF16 } WmmaFormat;

INLINE unsigned bits_of_element(WmmaFormat format) {
    return format == OF_INT4 ? 4 : format <= OF_BF8 ? 8 : 16;
}

/* On gfx11 every 16 lanes hold all of A and B. On gfx12 the lanes share them out. */
INLINE unsigned wmma_input_registers(const Opcode *opcode, Generation generation, unsigned lanes) {
    unsigned for_a_row = opcode->matrix.k * bits_of_element(opcode->matrix.a_format) / 32;
    return generation == GFX11 ? for_a_row : (for_a_row * WMMA_SIZE + lanes - 1) / lanes;
}

/* On gfx11 a 16-bit result has a register to itself. */
INLINE bool wmma_packs_results(const Opcode *opcode, Generation generation) {
    return generation >= GFX12 && is_16_bit(opcode->result_type);
}

INLINE unsigned wmma_result_registers(const Opcode *opcode, Generation generation, unsigned lanes) {
    return WMMA_SIZE * WMMA_SIZE / lanes >> wmma_packs_results(opcode, generation);
}
