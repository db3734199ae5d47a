/*
 * An affine register is a vector register whose values rise evenly from lane to lane, as the indices and
 * addresses of a simple kernel do. It is kept as lane 0's value and a step, and expanded into its row only
 * when an instruction needs that.
 *
 * Its lanes all agree from bit 31 up. So it never wraps, and they have one sign and one carry.
 */
#pragma once

#include "shader/instruction.h"

/* Notes which rows a decoded instruction uses, and lets it take a fast path if it has one. */
void plan_affine_use(Instruction *in);
/* Turns affine registers back into rows: those that the instruction uses, or all. */
void expand_affine_for(Wave *wave, const Instruction *in);
void expand_all_affine(Wave *wave);

/* How a fast path gives up. A wave that stands for its workgroup stops short, and leaves the instruction to
 * each. */
INLINE const Instruction *take_slow_path(Wave *wave, const Instruction *in) {
    if (wave->span != LANES) return NULL;
    if (wave->affine & (in->rows_read | in->rows_written)) expand_affine_for(wave, in);
    return in->slow_path(wave, in);
}

INLINE uint64_t rows_from(unsigned first, unsigned count) {
    return first < AFFINE_REGISTERS ? ((1ull << count) - 1) << first : 0;
}
