/* PM4 command buffers, which is how counters are programmed and read. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct Queue;

/* Where a buffer stopped to wait for the queue's kernels. All zero between buffers. */
typedef struct {
    uint32_t position;
    uint32_t predicated_until, predicated_xccs;
    uint64_t swapped; /* what the last atomic command found */
} Pm4Stream;

/* Runs, or goes on with, the buffer named by an INDIRECT_BUFFER command. False while it has to wait. */
bool pm4_run(struct Queue *queue, const uint32_t command[4]);
