/* A running kernel: its workgroups take turns, so that they and other kernels can wait for each other. */
#pragma once

#include "device/aql_abi.h"
#include "shader/wave.h"

enum {
    MAX_WORKGROUP_ITEMS = 1024,
    MAX_WAVES_PER_WORKGROUP = 32,
    MAX_LDS_BYTES = 160 << 10,
    MAX_USER_SGPRS = 32
};

/* See stalls.c. */
typedef struct {
    uint64_t rounds, remembered_state, repeating_since, packets_finished;
    bool is_repeating;
} StallWatch;

typedef struct Workgroup {
    struct Workgroup *next;
    Wave *waves[MAX_WAVES_PER_WORKGROUP];
    unsigned wave_count, waves_alive, waves_at_barrier;
    int first_scratch_slot;
    StallWatch stall;
    _Alignas(64) uint8_t lds[MAX_LDS_BYTES];
} Workgroup;

typedef struct Dispatch {
    struct Queue *queue;
    uint64_t packet_index, start_ticks;
    DispatchPacket packet;
    KernelDescriptor kernel;
    uint64_t entry;
    unsigned lanes; /* of each wave. With 32, the upper half of EXEC stays 0 */
    uint32_t lds_bytes, scratch_bytes_per_wave;
    bool is_counted, has_several_waves; /* in a workgroup */
    struct Caches *caches;              /* NULL unless they are modelled */
    uint32_t user_sgprs[MAX_USER_SGPRS];
    uint32_t descriptor_hint, code_hint;

    uint32_t next_id[3];
    const ComputeUnit *next_unit;
    bool all_started, has_finished_a_workgroup;

    /* The workgroups that have started and not finished, in the order of their next turns. */
    Workgroup *first, *last;
    unsigned resident, wanted_resident, most_resident;
    unsigned turns_since_a_finish, turns_without_work;

    /* Packed work-item ids for workgroups of this shape, with room to read a whole row at the last wave. */
    uint32_t shape[3];
    uint32_t item_ids[MAX_WORKGROUP_ITEMS + LANES];
} Dispatch;

void dispatch_start(Dispatch *dispatch, struct Queue *queue, const DispatchPacket *packet, uint64_t address);
/* Runs for a bounded time. */
void dispatch_run(Dispatch *dispatch);
/* Gives back what it holds, whether or not it is done. */
void dispatch_end(Dispatch *dispatch);

static inline bool dispatch_is_done(const Dispatch *dispatch) {
    return dispatch->all_started && !dispatch->resident;
}

/* The dispatch's next workgroup, ready to run. NULL while there is no scratch memory for it. */
Workgroup *workgroup_start(Dispatch *dispatch);
void workgroup_release(Dispatch *dispatch, Workgroup *group);
void watch_barrier(Dispatch *dispatch, Workgroup *group);
void report_grid_deadlock(const Workgroup *group);

/* From the kernel's loaded code object: its descriptor's symbol or NULL, and its demangled name. */
const char *kernel_symbol(const Gpu *gpu, uint64_t address);
void name_kernel(const Gpu *gpu, uint64_t kernel_object, char *name, size_t size);
