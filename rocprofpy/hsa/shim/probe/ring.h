/* A queue that the runtime made for a GPU, and that only the probe writes to. */
#pragma once

#include "packets.h"

#define MAX_PACKETS_PER_DISPATCH 6
#define BATCH_PACKETS 128

typedef struct {
    hsa_queue_t *handle;
    uint64_t written, read; /* the second as we last saw it */
    uint32_t most_packets, most_launches;
    bool is_intercepted; /* by another profiler */
    bool waves_count;    /* for device-wide counters */
} Ring;

/* Packets that go into a ring together. */
typedef struct {
    uint32_t count;
    Packet packets[BATCH_PACKETS];
} Batch;

Ring ring_open(hsa_queue_t *handle);
bool ring_has_room(Ring *ring, uint32_t packets);
bool ring_is_empty(Ring *ring);
/* Returns the index to ring the doorbell with. */
uint64_t ring_write(Ring *ring, const Packet *packets, uint32_t count);
