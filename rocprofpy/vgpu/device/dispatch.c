#include "device/dispatch.h"

#include <string.h>

#include "device/caches.h"
#include "device/queue.h"
#include "fault.h"

/* Work is measured in loop iterations and wave starts, never in time, so every run takes the same course. */
enum { WORK_PER_SLICE = 256, WORK_PER_TURN = 128 };
enum { WAVES_PER_CU = 32, PRELOAD_PROLOGUE_BYTES = 256 };

enum {
    WANTS_SCRATCH_DESCRIPTOR = 1 << 0,
    WANTS_PACKET = 1 << 1,
    WANTS_QUEUE = 1 << 2,
    WANTS_KERNARG = 1 << 3,
    WANTS_DISPATCH_ID = 1 << 4,
    WANTS_FLAT_SCRATCH = 1 << 5,
    WANTS_SCRATCH_SIZE = 1 << 6,
};

static unsigned items_per_workgroup(const DispatchPacket *packet) {
    uint64_t items =
        (uint64_t)packet->workgroup_size[0] * packet->workgroup_size[1] * packet->workgroup_size[2];
    return items <= MAX_WORKGROUP_ITEMS ? items : 0;
}

static void check_packet(const Gpu *gpu, const DispatchPacket *packet) {
    const char *problem = !(packet->dimensions & 3)      ? "no dimensions"
                          : !items_per_workgroup(packet) ? "workgroups that are empty or above 1024 items"
                          : packet->lds_bytes > gpu->description.lds_bytes ? "more LDS than this GPU has"
                                                                           : NULL;
    if (problem) {
        char name[1024];
        name_kernel(gpu, packet->kernel_object, name, sizeof name);
        fault("kernel %s was dispatched with %s", name, problem);
    }
}

static void read_descriptor(Dispatch *dispatch, AddressSpace *memory) {
    uint64_t address = dispatch->packet.kernel_object;
    const Mapping *mapping = find_mapping(memory, address, &dispatch->descriptor_hint);
    if (!allows(mapping, address, sizeof dispatch->kernel, ACCESS_READ))
        translate(memory, address, sizeof dispatch->kernel, ACCESS_READ, "a dispatch's kernel object");
    memcpy(&dispatch->kernel, bytes_at(mapping, address), sizeof dispatch->kernel);
    dispatch->entry = address + dispatch->kernel.entry_offset;
}

static uint32_t *append(uint32_t *next, bool wanted, const void *value, size_t bytes) {
    if (!wanted) return next;
    memcpy(next, value, bytes);
    return next + bytes / 4;
}

static void prepare_user_sgprs(Dispatch *dispatch, uint64_t packet_address) {
    Queue *queue = dispatch->queue;
    unsigned wants = dispatch->kernel.properties;
    uint64_t queue_address = queue->layout.read_pointer - offsetof(AmdQueue, read_index);
    uint64_t scratch = scratch_base(queue);
    uint32_t *next = dispatch->user_sgprs;
    next = append(next, wants & WANTS_SCRATCH_DESCRIPTOR, queue->shared->scratch_descriptor, 16);
    next = append(next, wants & WANTS_PACKET, &packet_address, 8);
    next = append(next, wants & WANTS_QUEUE, &queue_address, 8);
    next = append(next, wants & WANTS_KERNARG, &dispatch->packet.kernarg, 8);
    next = append(next, wants & WANTS_DISPATCH_ID, &dispatch->packet_index, 8);
    next = append(next, wants & WANTS_FLAT_SCRATCH, &scratch, 8);
    next = append(next, wants & WANTS_SCRATCH_SIZE, &dispatch->packet.scratch_bytes, 4);

    unsigned preload = dispatch->kernel.kernarg_preload;
    if (queue->gpu->description.chip->preloads_arguments && (preload & 0xf)) {
        uint64_t address = dispatch->packet.kernarg + (preload >> 7) * 4, size = (preload & 0xf) * 4;
        memcpy(next, translate(&queue->gpu->memory, address, size, ACCESS_READ, "a kernel's arguments"),
               size);
        dispatch->entry += PRELOAD_PROLOGUE_BYTES;
    }
}

/* As many as the hardware's wave slots and LDS hold. Registers are not limited. */
static unsigned count_most_resident(const Dispatch *dispatch) {
    unsigned per_unit =
        WAVES_PER_CU / ((items_per_workgroup(&dispatch->packet) + dispatch->lanes - 1) / dispatch->lanes);
    const Description *shape = &dispatch->queue->gpu->description;
    if (dispatch->lds_bytes * per_unit > shape->lds_bytes) per_unit = shape->lds_bytes / dispatch->lds_bytes;
    return per_unit * shape->compute_units;
}

void dispatch_start(Dispatch *dispatch, Queue *queue, const DispatchPacket *packet, uint64_t address) {
    Gpu *gpu = queue->gpu;
    check_packet(gpu, packet);
    dispatch->queue = queue;
    dispatch->packet = *packet;
    read_descriptor(dispatch, &gpu->memory);
    dispatch->lanes =
        gpu->description.chip->has_wave32 && (dispatch->kernel.properties & KERNEL_IS_WAVE32) ? 32 : LANES;
    uint32_t granule = gpu->description.lds_granule;
    dispatch->lds_bytes = (packet->lds_bytes + granule - 1) / granule * granule;
    dispatch->scratch_bytes_per_wave = packet->scratch_bytes ? scratch_bytes_per_wave(queue) : 0;
    dispatch->is_counted = queue->counts_waves;
    dispatch->has_several_waves = items_per_workgroup(packet) > dispatch->lanes;
    prepare_user_sgprs(dispatch, address);

    memset(dispatch->next_id, 0, sizeof dispatch->next_id);
    dispatch->next_unit = gpu->compute_units;
    dispatch->all_started = !packet->grid_size[0] || !packet->grid_size[1] || !packet->grid_size[2];
    dispatch->has_finished_a_workgroup = false;
    dispatch->wanted_resident = 1;
    dispatch->most_resident = count_most_resident(dispatch);
    dispatch->turns_since_a_finish = dispatch->turns_without_work = 0;
    dispatch->caches = NULL;
}

static void enqueue(Dispatch *dispatch, Workgroup *group) {
    group->next = NULL;
    *(dispatch->resident++ ? &dispatch->last->next : &dispatch->first) = group;
    dispatch->last = group;
}

static Workgroup *dequeue(Dispatch *dispatch) {
    Workgroup *group = dispatch->first;
    dispatch->first = group->next;
    dispatch->resident--;
    return group;
}

static void open_barrier_if_complete(Workgroup *group) {
    if (!group->waves_at_barrier || group->waves_at_barrier < group->waves_alive) return;
    for (unsigned i = 0; i < group->wave_count; i++)
        if (group->waves[i]->state == WAVE_AT_BARRIER) group->waves[i]->state = WAVE_READY;
    group->waves_at_barrier = 0;
    group->stall.rounds = 0;
}

/* Books how a wave's slice ended, and returns the work done in it. */
static unsigned end_slice(Workgroup *group, const Wave *wave) {
    group->waves_alive -= wave->state == WAVE_ENDED;
    group->waves_at_barrier += wave->state == WAVE_AT_BARRIER;
    return 1 + WORK_PER_SLICE - wave->budget;
}

/* Of two waves, the one that has gone round fewer loops is behind, and then the one earlier in the code. */
static Wave *furthest_behind(const Workgroup *group, unsigned paused) {
    Wave *last = group->waves[__builtin_ctz(paused)];
    while (paused &= paused - 1) {
        Wave *wave = group->waves[__builtin_ctz(paused)];
        if (wave->budget > last->budget || (wave->budget == last->budget && wave->pc < last->pc)) last = wave;
    }
    return last;
}

/* See shader/lockstep.h. `paused` has a bit for each wave that is. */
static unsigned run_in_step(Workgroup *group, unsigned paused) {
    unsigned work = 0;
    while (paused) {
        Wave *wave = furthest_behind(group, paused);
        wave->state = WAVE_READY;
        wave_run(wave);
        if (wave->state == WAVE_PAUSED) continue;
        paused &= ~(1u << wave->index);
        work += end_slice(group, wave);
    }
    return work;
}

/* Gives each wave that can run one slice, and returns the work done. */
static unsigned run_round(Gpu *gpu, Workgroup *group) {
    unsigned work = 0, paused = 0;
    for (unsigned i = 0; i < group->wave_count; i++) {
        Wave *wave = group->waves[i];
        if (wave->state != WAVE_READY) {
            if (wave->state != WAVE_AT_GRID_BARRIER ||
                gpu->grid_barriers[wave->grid_barrier].generation == wave->grid_generation)
                continue;
            wave->state = WAVE_READY;
        }
        wave->budget = WORK_PER_SLICE;
        wave_run(wave);
        if (wave->state == WAVE_PAUSED) paused |= 1u << i;
        else work += end_slice(group, wave);
    }
    return paused ? work + run_in_step(group, paused) : work;
}

static unsigned run_workgroup(Dispatch *dispatch, Workgroup *group) {
    unsigned work = 0;
    for (unsigned round = 1; round && group->waves_alive && work < WORK_PER_SLICE * group->wave_count;) {
        round = run_round(dispatch->queue->gpu, group);
        work += round;
        bool is_held_up = group->waves_at_barrier < group->waves_alive;
        open_barrier_if_complete(group);
        if (is_held_up) break;
    }
    if (group->waves_alive) watch_barrier(dispatch, group);
    return work;
}

/*
 * One workgroup at a time is fastest. But when a whole round of turns finishes none, they may be waiting for
 * some that have not started, so twice as many are let in.
 */
static void after_unfinished_turn(Dispatch *dispatch, unsigned work) {
    if (++dispatch->turns_since_a_finish >= dispatch->wanted_resident) {
        unsigned doubled = dispatch->wanted_resident * 2;
        dispatch->wanted_resident = doubled < dispatch->most_resident ? doubled : dispatch->most_resident;
        dispatch->turns_since_a_finish = 0;
    }
    dispatch->turns_without_work = work ? 0 : dispatch->turns_without_work + 1;
    if (dispatch->turns_without_work > 2 * dispatch->most_resident) report_grid_deadlock(dispatch->first);
}

void dispatch_run(Dispatch *dispatch) {
    Gpu *gpu = dispatch->queue->gpu;
    /* Counting for the whole device may begin in the middle of a kernel. */
    if (gpu->models_caches && !dispatch->caches) dispatch->caches = caches_take(gpu);
    for (unsigned work = 0; work < WORK_PER_TURN && !dispatch_is_done(dispatch);) {
        bool has_room = !dispatch->all_started && dispatch->resident < dispatch->wanted_resident;
        Workgroup *group = has_room ? workgroup_start(dispatch) : NULL;
        if (!group && !dispatch->resident) return;
        if (!group) group = dequeue(dispatch);
        unsigned waves_before = group->waves_alive;
        unsigned done = run_workgroup(dispatch, group);
        work += done + 1;
        if (group->waves_alive) {
            enqueue(dispatch, group);
            /* A wave that ends is progress too. More workgroups would only spin beside a chain of waves. */
            if (group->waves_alive < waves_before)
                dispatch->turns_since_a_finish = dispatch->turns_without_work = 0;
            else after_unfinished_turn(dispatch, done);
        } else {
            workgroup_release(dispatch, group);
            dispatch->has_finished_a_workgroup = true;
            dispatch->turns_since_a_finish = dispatch->turns_without_work = 0;
        }
    }
}

void dispatch_end(Dispatch *dispatch) {
    while (dispatch->resident) workgroup_release(dispatch, dequeue(dispatch));
    if (dispatch->caches) caches_return(dispatch->queue->gpu, dispatch->caches);
}
