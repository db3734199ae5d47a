/*
 * The waves of a workgroup that are at the same instruction run it together, as a team. That spreads the
 * cost of getting to an instruction, and keeps them side by side as they are on silicon. Real kernels rely on
 * that: all waves read a word, and a little later one of them replaces it, with no barrier between.
 */
#pragma once

#include "fault.h"
#include "shader/instruction.h"

enum { MAX_WAVES_PER_WORKGROUP = 32 };
/* See affine.h. Ten steps are used. The last register stands for scalars, which have no steps. */
enum { AFFINE_REGISTERS = 64, AFFINE_STEPS = 16, NO_AFFINE_REGISTER = AFFINE_REGISTERS };

typedef struct Team {
    struct Workgroup *group;
    uint64_t *counts, *instruction_counts; /* as in its waves */
    size_t size;
    Wave *waves[MAX_WAVES_PER_WORKGROUP];
    bool is_observed; /* by PC sampling, or for counts by instruction */

    /* See take_branch(). */
    bool is_alone; /* no other wave can run */
    const Instruction *going_on, *awaited;
    size_t former_size;
    Wave *former_waves[MAX_WAVES_PER_WORKGROUP];

    /* See survey(). */
    bool is_full;           /* every lane is active */
    bool is_whole;          /* and they are all the workgroup's */
    bool fills_busy_halves; /* every lane is active, or just the lower half of each wave */
    unsigned active_lanes, busy_halves, unusual;

    /* The affine registers are the workgroup's, whichever waves are in the team. */
    uint64_t affine;
    uint32_t first[AFFINE_REGISTERS + 2], reach[AFFINE_REGISTERS + 2];
    uint64_t unexpanded;
    _Alignas(64) uint32_t steps[AFFINE_REGISTERS + 2][AFFINE_STEPS];
} Team;

#define EACH_WAVE(wave, team)                                                                       \
    for (Wave *const *member_ = (team)->waves, *const *end_ = member_ + (team)->size, *wave UNUSED; \
         member_ != end_ && (wave = *member_, true); member_++)

#define TEAM_HANDLER(name) static const Instruction *name(Team *restrict team, const Instruction *restrict in)
#define TEAM_HANDLER_BUILDS(storage, name) \
    TWO_BUILDS(storage, const Instruction *, name, (Team * team, const Instruction *in), (team, in))

/* Gives each wave that can run one slice, and returns the work done. */
unsigned run_slice(struct Workgroup *group);

/* Sums up the waves' EXEC. Whatever may change that calls it. Only wave_by_wave may change MODE. */
void survey(Team *team);
/* For waves that go different ways: gives each the pc of its instruction, if it has one. Returns NULL. */
const Instruction *part_ways(const Team *team, const Instruction *in, const Instruction *const *ways);
/* For a branch that some of the waves take: a bit for each. Returns what a handler does. If it sets
 * `going_on`, the team is those that go on there, and the others wait for them at `awaited`. */
const Instruction *take_branch(Team *team, const Instruction *in, uint32_t taken);
/* When the team has come to `awaited`. */
void rejoin(Team *team);
/* If all the waves that are left have come to a barrier together, they need not stop. */
bool passes_barrier(const Team *team);
/* Runs any instruction, through its handler for one wave. */
TeamHandler wave_by_wave;

INLINE const Instruction *run_each(Team *team, const Instruction *in, Handler *handler) {
    const Instruction *ways[MAX_WAVES_PER_WORKGROUP];
    size_t size = team->size, member = 0;
    bool agree = true;
    do {
        ways[member] = handler(team->waves[member], in);
        agree &= ways[member] == ways[0];
    } while (++member < size);
    return agree ? ways[0] : part_ways(team, in, ways);
}

INLINE bool is_common_word(const Team *team, size_t index) {
    uint32_t first = team->waves[0]->s[index], differences = 0;
    for (size_t member = 1; member < team->size; member++)
        differences |= team->waves[member]->s[index] ^ first;
    return !differences;
}

/* Whether a scalar operand has one value in all the waves. */
INLINE bool is_common(const Team *team, const Operand *operand) {
    if (operand->index == ALWAYS_ZERO) return true;
    return is_common_word(team, operand->index) &&
           (operand->registers < 2 || is_common_word(team, operand->index + 1));
}
