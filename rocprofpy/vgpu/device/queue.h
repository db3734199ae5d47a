/* A hardware queue: a ring of AQL packets for the command processor, or of commands for a copy engine. */
#pragma once

#include "device/aql_abi.h"
#include "device/dispatch.h"
#include "device/gpu.h"
#include "device/pm4.h"
#include "device/scratch.h"

enum { MAX_DISPATCHES_IN_FLIGHT = 8 };

typedef struct Queue {
    Gpu *gpu;
    QueueLayout layout;
    unsigned doorbell;
    bool suspended, lost_its_memory, is_cooperative;
    uint8_t *ring;
    _Atomic uint64_t *read_pointer, *write_pointer;
    /* In packets for AQL and bytes for SDMA: what comes next, and what the last doorbell covered. */
    uint64_t position, limit;

    AmdQueue *shared;
    bool counts_waves;     /* COMPUTE_PERFCOUNT_ENABLE */
    uint64_t packet_start; /* when the packet at `position` was first looked at, or 0 */
    Pm4Stream pm4;
    Scratch scratch;
    Dispatch dispatches[MAX_DISPATCHES_IN_FLIGHT]; /* a ring, oldest first */
    unsigned oldest, in_flight;
    uint32_t signal_hint;
} Queue;

Queue *queue_create(Gpu *gpu, const QueueLayout *layout, unsigned doorbell);
void queue_destroy(Queue *queue);
/* Does a bounded amount of the queue's work. False if there was none that could be done. */
bool queue_take_turn(Queue *queue);
/* Whether anything has been submitted and not yet started. */
bool queue_has_work(Queue *queue);

bool aql_take_turn(Queue *queue);
bool sdma_take_turn(Queue *queue);

AmdSignal *signal_at(Queue *queue, uint64_t handle);
bool condition_holds(uint32_t condition, int64_t value, int64_t wanted);
/* Adds to a signal and interrupts the host if it has a mailbox. */
void signal_add(AmdSignal *signal, int64_t amount);

static inline Dispatch *dispatch_in_flight(Queue *queue, unsigned age) {
    return &queue->dispatches[(queue->oldest + age) % MAX_DISPATCHES_IN_FLIGHT];
}
