/* Matrix instructions that choose each input's format, of 8, 6 or 4 bits, and may scale it by blocks. */
#pragma once

#include "shader/decode.h"

/* Makes a scale prefix and the matrix instruction behind it one instruction. */
void find_scaled_matrix(Decoder *decoder);
/* Completes a matrix instruction of this kind. `prefix` is NULL if it has no scales. */
void decode_block_matrix(Decoder *decoder, Decoder *prefix);
/* A or B as values[row or column][k], scaled. */
void unpack_blocks(const Wave *wave, const Instruction *in, bool is_b, double *values);
