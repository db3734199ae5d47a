/* A queue's scratch memory, which the command processor has to ask ROCr for. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

#include "device/aql_abi.h"
#include "device/gpu.h"

struct Queue;

enum { MAX_SCRATCH_WAVES = 4096 * MAX_XCCS };

typedef struct {
    enum { SCRATCH_SETTLED, SCRATCH_REQUESTED, SCRATCH_RETURNED } state;
    pthread_mutex_t lock; /* for the slots */
    bool slot_is_taken[MAX_SCRATCH_WAVES];
} Scratch;

/* False while the dispatch has to wait for ROCr to provide enough. */
bool scratch_is_ready(struct Queue *queue, const DispatchPacket *packet);
void scratch_after_dispatch(struct Queue *queue);
uint32_t scratch_bytes_per_wave(const struct Queue *queue);
uint64_t scratch_base(const struct Queue *queue);

/* The first of `waves` consecutive slots, or -1 if there are none. */
int scratch_take_slots(struct Queue *queue, unsigned waves);
void scratch_return_slots(struct Queue *queue, int first, unsigned waves);
