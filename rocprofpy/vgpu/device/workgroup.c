/* Starts workgroups with the registers that the kernel descriptor asks for. */
#include <string.h>

#include "device/batches.h"
#include "device/queue.h"
#include "fault.h"
#include "shader/affine.h"

enum { WANTS_SCRATCH_OFFSET = 1 << 0, WANTS_ID_X = 1 << 7, WANTS_GROUP_INFO = 1 << 10 };

static Workgroup *take_workgroup(Worker *worker) {
    Workgroup *group = worker->free_workgroups ?: reserve_pages(sizeof *group);
    worker->free_workgroups = group->next;
    group->worker = worker;
    return group->team.group = group;
}

/* Each begins at another place in its page, or all waves' registers would meet in the host cache's sets. */
static Wave *make_wave(Workgroup *group, unsigned index) {
    enum { STAGGER_BYTES = 10 * 64 };
    uint8_t *pages = reserve_pages(sizeof(Wave) + PAGE_BYTES);
    Wave *wave = (Wave *)(pages + index * STAGGER_BYTES % PAGE_BYTES);
    wave->gpu = group->worker->gpu;
    wave->group = group;
    wave->index = index;
    wave->lds = group->lds;
    return wave;
}

void workgroup_release(Workgroup *group) {
    if (group->dispatch->scratch_bytes_per_wave)
        scratch_return_slots(group->dispatch->queue, group->first_scratch_slot, group->wave_count);
    group->next = group->worker->free_workgroups;
    group->worker->free_workgroups = group;
}

/* At the grid's far edges a workgroup is cut short, and its items are packed into fewer waves. */
static unsigned shape_workgroup(const DispatchPacket *packet, const uint32_t id[3], Worker *worker) {
    bool is_new = false;
    for (int axis = 0; axis < 3; axis++) {
        uint32_t left = packet->grid_size[axis] - id[axis] * packet->workgroup_size[axis];
        uint32_t size = MIN(left, packet->workgroup_size[axis]);
        is_new |= worker->shape[axis] != size;
        worker->shape[axis] = size;
    }
    const uint32_t *shape = worker->shape;
    uint32_t *item = worker->item_ids;
    for (uint32_t z = 0; is_new && z < shape[2]; z++)
        for (uint32_t y = 0; y < shape[1]; y++)
            for (uint32_t x = 0; x < shape[0]; x++) *item++ = x | y << 10 | z << 20;
    return shape[0] * shape[1] * shape[2];
}

GridPlace place_in_grid(const Dispatch *dispatch, uint64_t number) {
    const Gpu *gpu = dispatch->queue->gpu;
    if (!number) return (GridPlace){.unit = gpu->compute_units};
    uint64_t row = number / dispatch->grid[0];
    return (GridPlace){{number % dispatch->grid[0], row % dispatch->grid[1], row / dispatch->grid[1]},
                       &gpu->compute_units[number % gpu->description.compute_units]};
}

static void advance(const Dispatch *dispatch, GridPlace *place) {
    place->unit = place->unit->next;
    for (int axis = 0; axis < 3 && ++place->id[axis] == dispatch->grid[axis]; axis++) place->id[axis] = 0;
}

static void set_scalar_registers(const Dispatch *dispatch, const Workgroup *group, Wave *wave) {
    uint32_t wants = dispatch->kernel.resources2;
    memcpy(wave->s, dispatch->user_sgprs, sizeof dispatch->user_sgprs);
    uint32_t *next = &wave->s[wants >> 1 & 0x1f];
    for (int axis = 0; axis < 3; axis++)
        if (wants & WANTS_ID_X << axis) *next++ = group->id[axis];
    const Chip *chip = wave->gpu->description.chip;
    if (wants & WANTS_GROUP_INFO)
        *next++ = (uint32_t)(wave->index == 0) << 31 | (chip->has_wave32 ? wave->index << 20 : 0) |
                  wave->index << 6 | group->wave_count;
    if (chip->has_ids_in_temporaries) {
        enum { TTMP = 108 };
        wave->s[TTMP + 9] = group->id[0];
        wave->s[TTMP + 8] = wave->index << 25;
        wave->s[TTMP + 7] = (group->id[1] & 0xffff) | group->id[2] << 16;
    }

    uint64_t offset = (uint64_t)(group->first_scratch_slot + wave->index) * wave->scratch_bytes;
    wave->scratch = wave->scratch_bytes ? scratch_base(dispatch->queue) + offset : 0;
    if (chip->has_architected_scratch) set_scalar_pair(wave, FLAT_SCRATCH, wave->scratch);
    else if (wants & WANTS_SCRATCH_OFFSET) *next = offset;
}

static void start_wave(const Dispatch *dispatch, Workgroup *group, Wave *wave, const ComputeUnit *unit,
                       unsigned lanes) {
    const Gpu *gpu = wave->gpu;
    wave->dispatch = dispatch;
    wave->unit = unit;
    wave->counts = group->team.counts;
    wave->unit_counts = *group->worker->cu_counts + (unit->counts - *gpu->cu_counts);
    wave->instruction_counts = NULL;
    wave->state = WAVE_READY;
    wave->pc = dispatch->entry;
    wave->lds_bytes = dispatch->lds_bytes;
    wave->scratch_bytes = dispatch->scratch_bytes_per_wave;
    /* The rounding and denormal fields, then the DX10 clamp and IEEE bits. */
    uint32_t resources = dispatch->kernel.resources1;
    uint32_t switches = (resources >> 21 & 1) << 8 | (resources >> 23 & 1) << 9;
    set_mode(wave,
             (resources >> 12 & 0xff) | (gpu->description.chip->has_ieee_mode ? switches : MODE_DX10_CLAMP));
    set_scalar_registers(dispatch, group, wave);
    set_scalar_pair(wave, EXEC, ALL_LANES >> (LANES - lanes));
    wave->counts[EVENT_waves_under_16 + lanes / 16]++;
}

static void start_waves(const Dispatch *dispatch, Workgroup *group, const ComputeUnit *unit, unsigned items) {
    Team *team = &group->team;
    team->instruction_counts = NULL;
    team->unexpanded = make_ids_affine(team, group->worker->shape);
    /* The other registers may start with any value, so also with the affine one that they last had. */
    team->affine = team->unexpanded | UINT64_MAX << 1;
    for (unsigned i = 0, first = 0; first < items; i++, first += dispatch->lanes) {
        Wave *wave = group->waves[i] ?: (group->waves[i] = make_wave(group, i));
        start_wave(dispatch, group, wave, unit, MIN(items - first, dispatch->lanes));
        if (!team->unexpanded) copy_row(wave->v[0], &group->worker->item_ids[first]);
    }
}

Workgroup *workgroup_start(Dispatch *dispatch, Worker *worker, Batch *batch) {
    GridPlace *place = &batch->next_place;
    unsigned items = shape_workgroup(&dispatch->packet, place->id, worker);
    unsigned waves = (items + dispatch->lanes - 1) >> __builtin_ctz(dispatch->lanes);
    int first_scratch_slot =
        dispatch->scratch_bytes_per_wave ? scratch_take_slots(dispatch->queue, waves) : 0;
    if (first_scratch_slot < 0) return NULL;
    Workgroup *group = take_workgroup(worker);
    group->dispatch = dispatch;
    group->batch = batch;
    memcpy(group->id, place->id, sizeof group->id);
    group->wave_count = group->waves_alive = waves;
    group->waves_at_barrier = 0;
    group->first_scratch_slot = first_scratch_slot;
    group->stall.rounds = group->stall.slices = 0;
    uint64_t *counts = *worker->engine_counts + (place->unit->engine_counts - *worker->gpu->engine_counts);
    group->team.counts = counts = dispatch->is_counted ? counts : worker->uncounted;
    start_waves(dispatch, group, place->unit, items);

    counts[EVENT_workgroups]++;
    counts[EVENT_waves] += waves;
    counts[EVENT_work_items] += items;
    advance(dispatch, place);
    return group;
}
