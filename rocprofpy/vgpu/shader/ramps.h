/*
 * Most of a simple kernel computes indices and addresses, which rise evenly from lane to lane. Such a
 * register is kept as a ramp, lane 0's value and a step, and its row is written only when an instruction
 * needs it.
 *
 * A ramp's lanes all agree from bit 31 up. So it never wraps, and they have one sign and one carry.
 */
#pragma once

#include "shader/instruction.h"

/* Notes which rows a decoded instruction uses, and lets it take a shortcut if it has one. */
void plan_for_ramps(Instruction *in);
/* Turns ramps back into rows: those that the instruction uses, or all. */
void write_out_ramps_for(Wave *wave, const Instruction *in);
void write_out_all_ramps(Wave *wave);

/* How a shortcut gives up. A wave that stands for its workgroup stops short, and leaves the instruction to
 * each. */
INLINE const Instruction *take_the_long_way(Wave *wave, const Instruction *in) {
    if (wave->span != LANES) return NULL;
    if (wave->ramps & (in->rows_read | in->rows_written)) write_out_ramps_for(wave, in);
    return in->long_way(wave, in);
}

INLINE uint64_t rows_from(unsigned first, unsigned count) {
    return first < RAMP_REGISTERS ? ((1ull << count) - 1) << first : 0;
}
