/* Chooses which of a workgroup's waves run next. */
#include "shader/team.h"

#include "device/dispatch.h"
#include "fault.h"
#include "shader/affine.h"
#include "shader/code.h"

enum { WORK_PER_SLICE = 256, PC_BITS = 48 };
#define PC_MASK ((1ull << PC_BITS) - 1)

INLINE void take_survey(Team *team) {
    const Workgroup *group = team->group;
    unsigned width = group->dispatch->lanes, lanes = 0;
    uint64_t any = 0;
    /* A wave of 32 has just written half of EXEC, and a host that read it all would wait for that. */
    if (width < LANES)
        EACH_WAVE(wave, team) lanes += count_lanes(wave->s[EXEC]);
    else
        EACH_WAVE(wave, team) {
            any |= active_lanes(wave);
            lanes += count_lanes(active_lanes(wave));
        }
    team->active_lanes = lanes;
    team->busy_halves = any >> 32 ? 2 : 1;
    team->fills_busy_halves = lanes == team->size * 32 * team->busy_halves;
    team->is_full = lanes == team->size * width;
    team->is_whole = team->is_full && team->size == group->wave_count && !(team->unusual & UNUSUAL_INDEXING);
}
TWO_BUILDS(static, void, take_survey, (Team * team), (team))

void survey(Team *team) { BEST_BUILD(take_survey, team); }

/* Waves that wait to rejoin the team keep their say. */
static void survey_with_modes(Team *team) {
    unsigned unusual = team->awaited ? team->unusual : 0;
    EACH_WAVE(wave, team) unusual |= wave->unusual;
    team->unusual = unusual;
    survey(team);
}

const Instruction *part_ways(const Team *team, const Instruction *in, const Instruction *const *ways) {
    for (size_t member = 0; member < team->size; member++)
        if (ways[member]) team->waves[member]->pc = in->address + (ways[member] - in) * 4;
    return NULL;
}

const Instruction *take_branch(Team *team, const Instruction *restrict in, uint32_t taken) {
    const Instruction *target = in + in->immediate;
    bool is_backward = in->immediate <= 0, ends_slice = is_backward && team->waves[0]->budget == 1;
    uint32_t staying = ~taken & UINT32_MAX >> (32 - team->size);
    EACH_ACTIVE_LANE(member, taken) {
        Wave *wave = team->waves[member];
        wave->budget -= is_backward;
        wave->pc = in->address + in->immediate * 4;
    }
    if (!staying) return ends_slice ? NULL : target;
    if (ends_slice || !team->is_alone) {
        EACH_ACTIVE_LANE(member, staying) team->waves[member]->pc = in->address + in->words * 4;
        return NULL;
    }
    memcpy(team->former_waves, team->waves, sizeof team->waves);
    team->former_size = team->size;
    team->size = 0;
    EACH_ACTIVE_LANE(member, staying) team->waves[team->size++] = team->former_waves[member];
    team->is_alone = false;
    team->going_on = next(in);
    team->awaited = target;
    survey(team);
    return NULL;
}

void rejoin(Team *team) {
    unsigned budget = team->waves[0]->budget;
    memcpy(team->waves, team->former_waves, sizeof team->waves);
    team->size = team->former_size;
    EACH_WAVE(wave, team) budget = MIN(budget, wave->budget);
    EACH_WAVE(wave, team) wave->budget = budget;
    team->is_alone = true;
    team->awaited = NULL;
    survey(team);
}

const Instruction *wave_by_wave(Team *team, const Instruction *in) {
    settle_affine(team, in);
    const Instruction *following = run_each(team, in, in->execute);
    survey_with_modes(team);
    return following;
}

bool passes_barrier(const Team *team) {
    if (team->size != team->group->waves_alive) return false;
    team->group->stall.rounds = 0;
    return true;
}

static bool can_run(const Wave *wave) { return wave->state == WAVE_READY && wave->budget; }

/* Of two waves, the one that has gone round fewer loops is behind, and then the one earlier in the code. */
static uint64_t progress_of(const Wave *wave) {
    return can_run(wave) ? (uint64_t)(WORK_PER_SLICE - wave->budget) << PC_BITS | (wave->pc & PC_MASK)
                         : UINT64_MAX;
}

/* Makes a team of the waves that are where the one furthest behind is, and finds where it would next meet
 * others. False if no wave can run. */
static bool gather(Workgroup *group, uint64_t *meeting) {
    uint64_t progress[MAX_WAVES_PER_WORKGROUP], least = UINT64_MAX, nearest = NO_OTHER_WAVES, furthest = 0;
    size_t count = group->wave_count, size = 0;
    for (size_t i = 0; i < count; i++) {
        progress[i] = progress_of(group->waves[i]);
        least = MIN(least, progress[i]);
    }
    if (least == UINT64_MAX) return false;
    Team *team = &group->team;
    for (size_t i = 0; i < count; i++) {
        if (progress[i] == UINT64_MAX) continue;
        uint64_t pc = progress[i] & PC_MASK;
        if (pc == (least & PC_MASK)) {
            team->waves[size++] = group->waves[i];
            furthest = MAX(furthest, progress[i]);
        } else {
            nearest = MIN(nearest, pc > (least & PC_MASK) ? pc : NO_OTHER_WAVES - 1);
        }
    }
    team->size = size;
    if (furthest != least)
        EACH_WAVE(wave, team) wave->budget = WORK_PER_SLICE - (furthest >> PC_BITS);
    team->awaited = NULL;
    survey_with_modes(team);
    *meeting = nearest;
    return true;
}

static void book_states(Workgroup *group) {
    EACH_WAVE(wave, &group->team) {
        group->waves_alive -= wave->state == WAVE_ENDED;
        group->waves_at_barrier += wave->state == WAVE_AT_BARRIER;
    }
    if (!group->waves_at_barrier || group->waves_at_barrier < group->waves_alive) return;
    for (unsigned i = 0; i < group->wave_count; i++)
        if (group->waves[i]->state == WAVE_AT_BARRIER) group->waves[i]->state = WAVE_READY;
    group->waves_at_barrier = 0;
    group->stall.rounds = 0;
}

unsigned run_slice(Workgroup *group) {
    const Gpu *gpu = group->worker->gpu;
    for (unsigned i = 0; i < group->wave_count; i++) {
        Wave *wave = group->waves[i];
        wave->budget = WORK_PER_SLICE;
        if (wave->state == WAVE_AT_GRID_BARRIER &&
            gpu->grid_barriers[wave->grid_barrier].generation != wave->grid_generation)
            wave->state = WAVE_READY;
    }
    group->team.is_observed = gpu->is_sampled || group->dispatch->counts_by_instruction;
    unsigned work = 0;
    for (uint64_t meeting; group->waves_alive && gather(group, &meeting);) {
        if (!run_team(&group->team, meeting)) book_states(group);
        work = group->wave_count;
    }
    for (unsigned i = 0; i < group->wave_count; i++) work += WORK_PER_SLICE - group->waves[i]->budget;
    return work;
}
