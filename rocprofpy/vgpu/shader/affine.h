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

#define EACH_STEP(step) for (size_t step = 0; step < AFFINE_STEPS; step++)

/* Notes which rows a decoded instruction uses, and lets it take a fast path if it has one. */
void plan_affine_use(Instruction *in, bool has_avx2);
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

/* An affine register's distances from the first lane of a wave, and of each wave from the first. */
INLINE void spread_over_lanes(Row row, const uint32_t *steps, unsigned lanes) {
    for (size_t lane = 0; lane < 8; lane++)
        row[lane] = (lane & 1 ? steps[0] : 0) + (lane & 2 ? steps[1] : 0) + (lane & 4 ? steps[2] : 0);
    for (size_t lane = 0; lane < 8; lane++) row[8 + lane] = row[lane] + steps[3];
    for (size_t lane = 0; lane < 16; lane++) row[16 + lane] = row[lane] + steps[4];
    if (lanes == LANES)
        EACH_BIT(lane) row[32 + lane] = row[lane] + steps[5];
}

INLINE uint32_t distance_of_wave(unsigned index, const uint32_t *steps, unsigned lanes) {
    uint32_t distance = 0;
    for (const uint32_t *step = steps + (lanes == LANES ? 6 : 5); index; index /= 2, step++)
        distance += *step & -(index & 1);
    return distance;
}
