/*
 * Finds a barrier that can never complete: some waves wait at it, or have left a cooperative grid, while the
 * others spin, and the workgroup's registers and LDS have come back to an earlier state.
 */
#include "device/stalls.h"

#include "device/queue.h"
#include "shader/affine.h"

enum { ROUNDS_BEFORE_WATCHING = 64, PATIENCE_SECONDS = 10, GRID_PATIENCE_SECONDS = 1 };

static uint64_t mix(uint64_t hash, const void *bytes, size_t size) {
    for (const uint64_t *word = bytes; size >= sizeof *word; word++, size -= sizeof *word)
        hash = (hash ^ *word ^ hash >> 29) * 0x9e3779b97f4a7c15;
    return hash;
}

static uint64_t hash_state(Workgroup *group) {
    const Dispatch *dispatch = group->dispatch;
    expand_affine(&group->team, UINT64_MAX);
    size_t vector_bytes = ((dispatch->kernel.resources1 & 0x3f) + 1) * 8 * sizeof(Row);
    uint64_t hash = mix(1, group->lds, dispatch->lds_bytes);
    for (unsigned i = 0; i < group->wave_count; i++) {
        Wave *wave = group->waves[i];
        if (wave->state != WAVE_READY) continue;
        hash = mix(mix(hash ^ wave->pc, wave->s, sizeof wave->s), wave->v, vector_bytes);
    }
    return hash;
}

/* Remembering the state at each power of two finds a cycle of any length. */
bool goes_in_circles(Workgroup *group) {
    StallWatch *watch = &group->stall;
    if (++watch->slices % ROUNDS_BEFORE_WATCHING) return false;
    uint64_t state = hash_state(group);
    bool has_repeated = watch->slices > ROUNDS_BEFORE_WATCHING && state == watch->state_of_a_slice;
    if (!(watch->slices & (watch->slices - 1))) watch->state_of_a_slice = state;
    return has_repeated;
}

static void report(const Workgroup *group, const char *awaited) {
    for (unsigned i = 0; i < group->wave_count; i++)
        if (group->waves[i]->state == WAVE_AT_BARRIER)
            wave_fault_at(group->waves[i], group->waves[i]->barrier_address,
                          "this barrier can never complete: the workgroup's other waves spin on %s", awaited);
}

void report_grid_deadlock(const Workgroup *group) {
    for (unsigned i = 0; i < group->wave_count; i++) {
        const Wave *wave = group->waves[i];
        if (wave->state == WAVE_AT_GRID_BARRIER || wave->state == WAVE_READY)
            wave_fault_at(
                wave, wave->state == WAVE_READY ? wave->pc : wave->barrier_address,
                "this grid barrier can never complete: the other workgroups have ended or wait too");
    }
}

/* Device memory can still be written by other work on this GPU, so it gets time. */
static bool is_out_of_patience(const Dispatch *dispatch, StallWatch *watch, unsigned seconds) {
    const Gpu *gpu = dispatch->queue->gpu;
    uint64_t now = host_nanoseconds();
    if (!watch->repeating_since || watch->packets_finished != gpu->packets_finished) {
        watch->repeating_since = now;
        watch->packets_finished = gpu->packets_finished;
    }
    return now - watch->repeating_since > seconds * 1000000000ull;
}

/* A grid's first wave often waits for the rest of the grid, which may just be slow. */
static bool is_all_that_runs(const Dispatch *dispatch, const Batch *batch) {
    const Gpu *gpu = dispatch->queue->gpu;
    unsigned running = 0;
    for (unsigned i = 0; i < gpu->queue_count; i++) running += gpu->queues[i]->in_flight;
    for (const Workgroup *other = batch->resident ? batch->first : NULL; other; other = other->next)
        if (other->stall.rounds <= ROUNDS_BEFORE_WATCHING || !other->stall.is_repeating) return false;
    return running == 1;
}

void watch_barrier(const Batch *batch, Workgroup *group) {
    const Dispatch *dispatch = group->dispatch;
    /* Where there is no instruction for a grid barrier, waves spin on a counter in host memory. */
    bool may_await_grid = dispatch->queue->is_cooperative && batch->has_finished_a_workgroup;
    StallWatch *watch = &group->stall;
    if (!group->waves_at_barrier && !may_await_grid) return;
    if (++watch->rounds < ROUNDS_BEFORE_WATCHING) return;
    uint64_t state = hash_state(group);
    bool remember = (watch->rounds & (watch->rounds - 1)) == 0;
    if (watch->rounds == ROUNDS_BEFORE_WATCHING)
        *watch = (StallWatch){.rounds = watch->rounds,
                              .remembered_state = ~state,
                              .slices = watch->slices,
                              .state_of_a_slice = watch->state_of_a_slice};

    unsigned touched = 0;
    for (unsigned i = 0; i < group->wave_count; i++) {
        touched |=
            group->waves[i]->state == WAVE_AT_GRID_BARRIER ? ACCESS_BY_OTHERS : group->waves[i]->touched;
        if (remember) group->waves[i]->touched = 0;
    }
    bool has_repeated = state == watch->remembered_state;
    if (remember) watch->remembered_state = state;
    /* The host may write its own memory at any time. */
    if (!has_repeated || ((touched & ACCESS_BY_OTHERS) && !may_await_grid)) return;
    watch->is_repeating = true;
    if (!touched) report(group, "LDS or registers that nothing will change");
    if (!is_out_of_patience(dispatch, watch, may_await_grid ? GRID_PATIENCE_SECONDS : PATIENCE_SECONDS))
        return;
    watch->repeating_since = 0;
    if (!is_all_that_runs(dispatch, batch)) return;
    if (may_await_grid) report_grid_deadlock(group);
    report(group, "device memory, and nothing else has run for 10 seconds");
}
