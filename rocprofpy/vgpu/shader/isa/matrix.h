#pragma once

#include "shader/instruction.h"

/* See small_floats.h, and for IN_BLOCKS block_matrices.h. */
// clang-format off
typedef enum {
    IN_I8, IN_FP8, IN_BF8, IN_FP8_FNUZ, IN_BF8_FNUZ, IN_BLOCKS, IN_F16, IN_BF16, IN_XF32, IN_F32, IN_F64
} MatrixFormat;
// clang-format on

INLINE unsigned bytes_of_format(MatrixFormat format) {
    return format <= IN_BLOCKS ? 1 : format <= IN_BF16 ? 2 : format <= IN_F32 ? 4 : 8;
}

INLINE unsigned matrix_input_registers(const MatrixShape *shape) {
    return shape->n * shape->k * shape->blocks * bytes_of_format(shape->a_format) / sizeof(Row);
}

INLINE unsigned matrix_result_registers(const Opcode *opcode) {
    const MatrixShape *shape = &opcode->matrix;
    return shape->n * shape->n * shape->blocks / LANES * registers_of(opcode->result_type);
}
