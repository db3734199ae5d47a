/* Starts workgroups with the registers that the kernel descriptor asks for. */
#include <string.h>

#include "device/dispatch.h"
#include "device/queue.h"
#include "fault.h"

enum { WANTS_SCRATCH_OFFSET = 1 << 0, WANTS_ID_X = 1 << 7, WANTS_GROUP_INFO = 1 << 10 };

static Workgroup *take_workgroup(Gpu *gpu) {
    Workgroup *group = gpu->free_workgroups;
    if (!group) return reserve_pages(sizeof *group);
    gpu->free_workgroups = group->next;
    return group;
}

static Wave *take_wave(Gpu *gpu) {
    Wave *wave = gpu->free_waves;
    if (!wave) return reserve_pages(sizeof *wave);
    gpu->free_waves = wave->next_free;
    return wave;
}

void workgroup_release(Dispatch *dispatch, Workgroup *group) {
    Gpu *gpu = dispatch->queue->gpu;
    for (unsigned i = group->wave_count; i-- > 0;) {
        group->waves[i]->next_free = gpu->free_waves;
        gpu->free_waves = group->waves[i];
    }
    if (dispatch->scratch_bytes_per_wave)
        scratch_return_slots(dispatch->queue, group->first_scratch_slot, group->wave_count);
    group->next = gpu->free_workgroups;
    gpu->free_workgroups = group;
}

/* At the grid's far edges a workgroup is cut short, and its items are packed into fewer waves. */
static unsigned shape_next_workgroup(Dispatch *dispatch) {
    const DispatchPacket *packet = &dispatch->packet;
    bool is_new = false;
    for (int axis = 0; axis < 3; axis++) {
        uint32_t left = packet->grid_size[axis] - dispatch->next_id[axis] * packet->workgroup_size[axis];
        uint32_t size = left < packet->workgroup_size[axis] ? left : packet->workgroup_size[axis];
        is_new |= dispatch->shape[axis] != size;
        dispatch->shape[axis] = size;
    }
    const uint32_t *shape = dispatch->shape;
    uint32_t *id = dispatch->item_ids;
    for (uint32_t z = 0; is_new && z < shape[2]; z++)
        for (uint32_t y = 0; y < shape[1]; y++)
            for (uint32_t x = 0; x < shape[0]; x++) *id++ = x | y << 10 | z << 20;
    return shape[0] * shape[1] * shape[2];
}

static void advance(Dispatch *dispatch) {
    const DispatchPacket *packet = &dispatch->packet;
    dispatch->next_unit = dispatch->next_unit->next;
    for (int axis = 0; axis < 3; axis++) {
        if ((uint64_t)++dispatch->next_id[axis] * packet->workgroup_size[axis] < packet->grid_size[axis])
            return;
        dispatch->next_id[axis] = 0;
    }
    dispatch->all_started = true;
}

static void set_scalar_registers(const Dispatch *dispatch, const Workgroup *group, Wave *wave) {
    uint32_t wants = dispatch->kernel.resources2;
    memcpy(wave->s, dispatch->user_sgprs, sizeof dispatch->user_sgprs);
    uint32_t *next = &wave->s[wants >> 1 & 0x1f];
    for (int axis = 0; axis < 3; axis++)
        if (wants & WANTS_ID_X << axis) *next++ = dispatch->next_id[axis];
    const Chip *chip = wave->gpu->description.chip;
    if (wants & WANTS_GROUP_INFO)
        *next++ = (uint32_t)(wave->index == 0) << 31 | (chip->has_wave32 ? wave->index << 20 : 0) |
                  wave->index << 6 | group->wave_count;
    if (chip->has_ids_in_temporaries) {
        enum { TTMP = 108 };
        wave->s[TTMP + 9] = dispatch->next_id[0];
        wave->s[TTMP + 8] = wave->index << 25;
        wave->s[TTMP + 7] = (dispatch->next_id[1] & 0xffff) | dispatch->next_id[2] << 16;
    }

    uint64_t offset = (uint64_t)(group->first_scratch_slot + wave->index) * wave->scratch_bytes;
    wave->scratch = wave->scratch_bytes ? scratch_base(dispatch->queue) + offset : 0;
    if (chip->has_architected_scratch) set_scalar_pair(wave, FLAT_SCRATCH, wave->scratch);
    else if (wants & WANTS_SCRATCH_OFFSET) *next = offset;
}

static bool are_consecutive(const uint32_t *ids, unsigned count) {
    return ids[count - 1] - ids[0] == count - 1;
}

static void set_registers(const Dispatch *dispatch, const Workgroup *group, Wave *wave, unsigned lanes) {
    set_scalar_registers(dispatch, group, wave);
    set_scalar_pair(wave, EXEC, ALL_LANES >> (LANES - lanes));
    const uint32_t *ids = &dispatch->item_ids[wave->index * dispatch->lanes];
    wave->affine = lanes == LANES && are_consecutive(ids, LANES);
    wave->s[FIRST_AFFINE] = ids[0];
    wave->steps[FIRST_AFFINE] = 1;
    if (!wave->affine) memcpy(wave->v[0], ids, sizeof(Row));
}

static Wave *start_wave(Dispatch *dispatch, Workgroup *group, unsigned index) {
    Gpu *gpu = dispatch->queue->gpu;
    Wave *wave = take_wave(gpu);
    wave->gpu = gpu;
    wave->dispatch = dispatch;
    wave->unit = dispatch->next_unit;
    wave->counts = dispatch->is_counted ? wave->unit->engine_counts : gpu->uncounted;
    wave->index = index;
    wave->span = LANES;
    wave->state = WAVE_READY;
    wave->pc = dispatch->entry;
    wave->code_hint = &dispatch->code_hint;
    wave->lds = group->lds;
    wave->lds_bytes = dispatch->lds_bytes;
    wave->scratch_bytes = dispatch->scratch_bytes_per_wave;
    /* The rounding and denormal fields, then the DX10 clamp and IEEE bits. */
    uint32_t resources = dispatch->kernel.resources1;
    uint32_t switches = (resources >> 21 & 1) << 8 | (resources >> 23 & 1) << 9;
    set_mode(wave,
             (resources >> 12 & 0xff) | (gpu->description.chip->has_ieee_mode ? switches : MODE_DX10_CLAMP));
    return wave;
}

/* Whether they are full, and nothing tells them apart but their consecutive ids. */
static bool waves_start_alike(const Dispatch *dispatch, unsigned items) {
    return dispatch->lanes == LANES && items > LANES && items % LANES == 0 &&
           are_consecutive(dispatch->item_ids, items) && !dispatch->scratch_bytes_per_wave &&
           !(dispatch->kernel.resources2 & WANTS_GROUP_INFO) &&
           !dispatch->queue->gpu->description.chip->has_ids_in_temporaries;
}

static void start_waves(Dispatch *dispatch, Workgroup *group, unsigned items) {
    bool are_alike = waves_start_alike(dispatch, items);
    for (unsigned i = 0; i < group->wave_count; i++) {
        Wave *wave = group->waves[i] = start_wave(dispatch, group, i);
        unsigned lanes = i + 1 < group->wave_count ? dispatch->lanes : items - i * dispatch->lanes;
        wave->counts[EVENT_waves_under_16 + lanes / 16]++;
        if (are_alike && i > 0) wave_follow(wave, group->waves[0]);
        else set_registers(dispatch, group, wave, lanes);
        if (are_alike && i == 0) {
            wave->span = items;
            wave_run_for_all(wave);
        }
    }
}

Workgroup *workgroup_start(Dispatch *dispatch) {
    unsigned items = shape_next_workgroup(dispatch), waves = (items + dispatch->lanes - 1) / dispatch->lanes;
    int first_scratch_slot =
        dispatch->scratch_bytes_per_wave ? scratch_take_slots(dispatch->queue, waves) : 0;
    if (first_scratch_slot < 0) return NULL;
    Workgroup *group = take_workgroup(dispatch->queue->gpu);
    group->wave_count = group->waves_alive = waves;
    group->waves_at_barrier = 0;
    group->first_scratch_slot = first_scratch_slot;
    group->stall.rounds = 0;
    start_waves(dispatch, group, items);

    uint64_t *counts = group->waves[0]->counts;
    counts[EVENT_workgroups]++;
    counts[EVENT_waves] += waves;
    counts[EVENT_work_items] += items;
    advance(dispatch);
    return group;
}
