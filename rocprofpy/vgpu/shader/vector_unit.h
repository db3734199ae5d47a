/* Brings a vector instruction's operands to its lane function and the results back to registers. */
#pragma once

#include "fault.h"
#include "shader/team.h"

void choose_vector_handler(Instruction *in);

/* The slow path for flushed denormals and directed rounding. */
uint64_t run_in_float_mode(const Wave *wave, const Instruction *in, Row *result, Row sources[3][2]);

INLINE void count_active_lanes(Wave *wave) { tally(wave, EVENT_valu_lanes, count_lanes(active_lanes(wave))); }

INLINE void count_team_lanes(const Team *team, const Instruction *in) {
    unsigned lanes = in->is_second_half ? 0 : team->active_lanes;
    team->counts[EVENT_valu_lanes] += lanes;
    if (team->instruction_counts) team->instruction_counts[EVENT_valu_lanes] += lanes;
}
