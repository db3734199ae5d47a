#include "device/dispatch.h"

#include <sched.h>
#include <string.h>

#include "device/batches.h"
#include "device/instruction_counts.h"
#include "device/queue.h"
#include "driver/waits.h"
#include "fault.h"
#include "shader/order.h"

/* Waking the helpers takes about as long. */
enum { NANOSECONDS_BEFORE_HELP = 50 * 1000 };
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

uint64_t dispatch_key(const Dispatch *dispatch) {
    const Queue *queue = dispatch->queue;
    return (uint64_t)queue->doorbell << 32 |
           dispatch->packet_index % (queue->layout.ring_bytes / sizeof(Packet));
}

unsigned lanes_of_kernel(const Gpu *gpu, const KernelDescriptor *kernel) {
    return gpu->description.chip->has_wave32 && (kernel->properties & KERNEL_IS_WAVE32) ? 32 : LANES;
}

void dispatch_start(Dispatch *dispatch, Queue *queue, const DispatchPacket *packet, uint64_t address) {
    Gpu *gpu = queue->gpu;
    check_packet(gpu, packet);
    dispatch->queue = queue;
    dispatch->packet = *packet;
    read_descriptor(dispatch, &gpu->memory);
    dispatch->lanes = lanes_of_kernel(gpu, &dispatch->kernel);
    uint32_t granule = gpu->description.lds_granule;
    dispatch->lds_bytes = (packet->lds_bytes + granule - 1) / granule * granule;
    dispatch->scratch_bytes_per_wave = packet->scratch_bytes ? scratch_bytes_per_wave(queue) : 0;
    dispatch->is_counted = queue->counts_waves;
    dispatch->counts_by_instruction = dispatch->is_counted && instruction_counts_are_wanted();
    prepare_user_sgprs(dispatch, address);

    dispatch->workgroups = 1;
    for (int axis = 0; axis < 3; axis++) {
        uint32_t items = packet->grid_size[axis];
        dispatch->workgroups *= dispatch->grid[axis] =
            items ? (items - 1) / packet->workgroup_size[axis] + 1 : 0;
    }
    dispatch->is_ordered = dispatch->workgroups <= 1 || queue->is_cooperative ||
                           kernel_is_ordered(gpu, dispatch->entry, dispatch->lanes, &dispatch->code_hint);
    dispatch->most_resident = count_most_resident(dispatch);
    atomic_init(&dispatch->assigned, 0);
    atomic_init(&dispatch->is_short_of_scratch, false);
    dispatch->start_nanoseconds =
        dispatch->counts_by_instruction || !dispatch->is_ordered ? host_nanoseconds() : 0;
    dispatch->is_shared_out = false;
    dispatch->caches = NULL;
}

void dispatch_run(Dispatch *dispatch) {
    Gpu *gpu = dispatch->queue->gpu;
    /* Counting for the whole device may begin in the middle of a kernel, while the helpers are halted. */
    if (gpu->models_caches && !dispatch->caches) dispatch->caches = caches_take(gpu);
    if (dispatch->is_shared_out) workers_help(gpu, dispatch);
    if (dispatch->caches && retire_batches(dispatch)) return;
    bool has_worked = run_a_batch(dispatch, own_worker(gpu));
    retire_batches(dispatch);
    if (dispatch_is_done(dispatch)) workers_release(gpu, dispatch);
    else if (!has_worked) sched_yield();
    else if (!dispatch->is_ordered && !dispatch->is_shared_out && worker_count(gpu) > 1)
        dispatch->is_shared_out = host_nanoseconds() - dispatch->start_nanoseconds > NANOSECONDS_BEFORE_HELP;
}

void dispatch_end(Dispatch *dispatch) {
    Gpu *gpu = dispatch->queue->gpu;
    workers_release(gpu, dispatch);
    discard_batches(dispatch);
    if (dispatch->counts_by_instruction) instruction_counts_write(dispatch);
    if (dispatch->caches) caches_return(gpu, dispatch->caches);
    note_dispatch_end(dispatch->is_shared_out);
}
