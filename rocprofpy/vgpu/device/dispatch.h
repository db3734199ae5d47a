/* A running kernel: its workgroups take turns, so that they and other kernels can wait for each other. */
#pragma once

#include "device/aql_abi.h"
#include "device/workers.h"
#include "shader/team.h"

enum { MAX_LDS_BYTES = 160 << 10, MAX_USER_SGPRS = 32 };

/* See stalls.c. */
typedef struct {
    uint64_t rounds, remembered_state, repeating_since, packets_finished;
    bool is_repeating;
    uint64_t slices, state_of_a_slice;
} StallWatch;

typedef struct Workgroup {
    struct Workgroup *next;
    struct Dispatch *dispatch;
    struct Batch *batch;
    Worker *worker;
    uint32_t id[3];
    Wave *waves[MAX_WAVES_PER_WORKGROUP]; /* they stay with it for its next use */
    unsigned wave_count, waves_alive, waves_at_barrier;
    int first_scratch_slot;
    StallWatch stall;
    Team team;
    _Alignas(64) uint8_t lds[MAX_LDS_BYTES];
} Workgroup;

typedef struct {
    uint32_t id[3];
    const ComputeUnit *unit;
} GridPlace;

typedef struct Dispatch {
    struct Queue *queue;
    uint64_t packet_index, start_ticks, start_nanoseconds;
    DispatchPacket packet;
    KernelDescriptor kernel;
    uint64_t entry;
    unsigned lanes; /* of each wave. With 32, the upper half of EXEC stays 0 */
    uint32_t lds_bytes, scratch_bytes_per_wave;
    bool is_counted, counts_by_instruction, is_ordered;
    struct Caches *caches; /* NULL unless they are modelled */
    uint32_t user_sgprs[MAX_USER_SGPRS];
    uint32_t descriptor_hint, code_hint;

    uint32_t grid[3]; /* in workgroups */
    uint64_t workgroups;
    unsigned most_resident;
    bool is_shared_out; /* to the helpers */

    /* See batches.h. They are listed in the order of the grid. */
    pthread_mutex_t lock;
    _Atomic uint64_t assigned;
    struct Batch *_Atomic oldest_batch, *newest_batch;
    atomic_uint unread_pages; /* see journal.h */
    atomic_bool is_short_of_scratch;
    struct {
        struct Batch *batch;
        struct InstructionCounts *by_instruction;
    } shares[MAX_WORKERS];
} Dispatch;

void dispatch_start(Dispatch *dispatch, struct Queue *queue, const DispatchPacket *packet, uint64_t address);
/* Runs for a bounded time. */
void dispatch_run(Dispatch *dispatch);
/* Gives back what it holds, whether or not it is done. */
void dispatch_end(Dispatch *dispatch);

static inline bool dispatch_is_done(const Dispatch *dispatch) {
    return dispatch->assigned == dispatch->workgroups && !dispatch->oldest_batch;
}

/* What a wave knows its dispatch by: the queue's doorbell, and the packet's slot in the ring. */
uint64_t dispatch_key(const Dispatch *dispatch);
unsigned lanes_of_kernel(const Gpu *gpu, const KernelDescriptor *kernel);

/* Workgroups are numbered along x first, and go to the compute units in turn. */
GridPlace place_in_grid(const Dispatch *dispatch, uint64_t number);
/* The batch's next workgroup, ready to run. NULL while there is no scratch memory for it. */
Workgroup *workgroup_start(Dispatch *dispatch, Worker *worker, struct Batch *batch);
void workgroup_release(Workgroup *group);

/* From the kernel's loaded code object: its descriptor's symbol or NULL, and its demangled name. */
const char *kernel_symbol(const Gpu *gpu, uint64_t address);
void name_kernel(const Gpu *gpu, uint64_t kernel_object, char *name, size_t size);
