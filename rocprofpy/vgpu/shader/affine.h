/*
 * An affine register is a vector register whose values rise evenly through a workgroup, as indices and
 * addresses do. It is kept once for all the waves: the first work-item's value, and a step for each bit of a
 * work-item's number. Its reach is the sum of the steps. It is expanded into the waves' rows only when an
 * instruction needs that.
 *
 * Its values all agree from bit 31 up. So it never wraps, and they have one sign and one carry.
 */
#pragma once

#include "shader/team.h"

/* The first steps tell apart the lanes of half a wave, and of a whole one. */
enum { HALF_STEPS = 5, LANE_STEPS = 6 };
#define EACH_STEP(step) for (size_t step = 0; step < AFFINE_STEPS; step++)

/* Notes which rows a decoded instruction uses, and lets it take a fast path if it has one. */
void plan_affine_use(Instruction *in);
/* Makes v0 the packed ids of a workgroup of this shape. False if they are not affine. */
bool make_ids_affine(Team *team, const uint32_t shape[3]);
/* Writes the rows of those that are unexpanded. */
void expand_affine(Team *team, uint64_t registers);

INLINE uint64_t rows_from(unsigned first, unsigned count) {
    return first < AFFINE_REGISTERS ? ((1ull << count) - 1) << first : 0;
}

INLINE void forget_affine(Team *team, uint64_t registers) {
    team->affine &= ~registers;
    team->unexpanded &= ~registers;
}

/* Before an instruction works on rows. What it replaces in only some lanes must be there for the others. */
INLINE void settle_rows(Team *team, uint64_t read, uint64_t written) {
    if (team->unusual & UNUSUAL_INDEXING) read = written = UINT64_MAX;
    uint64_t needed = team->unexpanded & (team->is_whole ? read : read | written);
    if (needed) expand_affine(team, needed);
    forget_affine(team, written);
}

INLINE void settle_affine(Team *team, const Instruction *in) {
    settle_rows(team, in->rows_read, in->rows_written);
}

/* `base` plus each of the 32 sums of five steps. From the first step these are the lanes of half a wave. */
INLINE void spread_steps(uint32_t distances[32], uint32_t base, const uint32_t *steps) {
    Eight first = base + (-(FIRST_EIGHT & 1) & steps[0]) + (-(FIRST_EIGHT >> 1 & 1) & steps[1]) +
                  (-(FIRST_EIGHT >> 2) & steps[2]);
    Eight third = first + steps[4];
    EIGHT_AT(distances) = first;
    EIGHT_AT(distances + 8) = first + steps[3];
    EIGHT_AT(distances + 16) = third;
    EIGHT_AT(distances + 24) = third + steps[3];
}

/* Whether each of the first `items` has a value that is `size`, a power of two, above that of the one before.
 */
INLINE bool rises_by(const Team *team, size_t index, uint32_t size, uint32_t items) {
    uint32_t reach = team->reach[index];
    Eight low = (Eight){1, 2, 4, 8, 16, 32, 64, 128} * size;
    Eight agree = (Eight)((EIGHT_AT(team->steps[index]) == (low & reach)) &
                          (EIGHT_AT(team->steps[index] + 8) == (low << 8 & reach)));
    return reach >= (items - 1) * size && !(reach & (reach + size)) &&
           signs_of_eight((const uint32_t *)&agree) == 0xff;
}

/* How far an affine register's values are from its first. */
typedef struct {
    _Alignas(32) uint32_t of_lane[LANES],
        of_half[32]; /* within a wave, and each 32 work-items in the workgroup */
} Distances;

INLINE void measure_distances(Distances *distances, const uint32_t *steps) {
    spread_steps(distances->of_lane, 0, steps);
    spread_steps(distances->of_half, 0, steps + HALF_STEPS);
    EACH_BIT(lane) distances->of_lane[32 + lane] = distances->of_lane[lane] + steps[HALF_STEPS];
}

INLINE uint32_t distance_of_wave(const Distances *distances, const Wave *wave, unsigned lanes) {
    return distances->of_half[wave->index * (lanes / 32)];
}
