/* Runs a lane function for a whole team, straight on its registers. vector_unit.c has the general way. */
#pragma once

#include "shader/team.h"

/* Where an operand lies for each wave: its address is the wave's AND `mask`, plus `offset`. */
typedef struct {
    uintptr_t mask, offset;
} RowPlace;

typedef struct LaneWork {
    Wave *const *waves;
    size_t size, halves; /* the upper 32 lanes are left out where no wave uses them */
    RowPlace result, sources[3];
    const Operand *carry_in;
    uint64_t carry_out[MAX_WAVES_PER_WORKGROUP];
} LaneWork;

INLINE Row *rows_at(const Wave *wave, RowPlace place) {
    return (Row *)(((uintptr_t)wave & place.mask) + place.offset);
}

INLINE RowPlace for_all_waves(const Row *rows) { return (RowPlace){0, (uintptr_t)rows}; }

/* For one wave. Returns a bit for each lane. */
INLINE uint64_t run_lane_function(LaneFunction *function, const Wave *wave, const Instruction *in,
                                  Row *result, const Row *a, const Row *b, const Row *c) {
    LaneWork work;
    work.waves = (Wave *const *)&wave;
    work.size = 1;
    work.halves = in->lanes / 32;
    work.result = for_all_waves(result);
    work.sources[0] = for_all_waves(a);
    work.sources[1] = for_all_waves(b);
    work.sources[2] = for_all_waves(c);
    work.carry_in = &in->mask;
    work.carry_out[0] = 0;
    function(&work);
    return work.carry_out[0];
}

INLINE bool writes_in_place(const Team *team, const Instruction *in) {
    return team->fills_busy_halves && in->target_select == DWORD;
}

/* Each lane function has a handler of its own around these, since a host predicts that call far better. */
typedef bool BeginVector(Team *team, const Instruction *in, LaneWork *work);
typedef const Instruction *EndVector(Team *team, const Instruction *in, const LaneWork *work);
BeginVector begin_vector_baseline, begin_vector_avx2;
EndVector end_vector_baseline, end_vector_avx2;

#define VECTOR_HANDLER(name, build)                                                \
    TEAM_HANDLER(name##_in_team_##build) {                                         \
        LaneWork work;                                                             \
        if (!begin_vector_##build(team, in, &work)) return wave_by_wave(team, in); \
        name##_##build(&work);                                                     \
        bool is_done = writes_in_place(team, in) && in->mask_target == DISCARDED;  \
        return is_done ? next(in) : end_vector_##build(team, in, &work);           \
    }

/* For a packed instruction on pairs of registers. */
TeamHandler packed_in_team_baseline, packed_in_team_avx2;
