/* One GPU. A thread of its own does its work, with helpers (see workers.h); the driver pauses it to change
 * anything. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "device/address_space.h"
#include "device/chips.h"
#include "device/event_counts.h"
#include "device/sampling.h"

enum { MAX_QUEUES = 1024, MAX_XCCS = 8, MAX_CUS_PER_ENGINE = 16, GWS_RESOURCES = 64 };
enum { NANOSECONDS_PER_TICK = 10 };

/* See _devices.py. */
typedef struct {
    const Chip *chip;
    char name[64];
    uint64_t gpu_id, pci_device_id, xccs, shader_engines, compute_units, l2_channels;
    uint64_t l1_bytes, l1_line_bytes, l2_bytes_per_xcc, memory_bytes, clock_mhz;
    uint64_t arrays_per_engine, l2_line_bytes, lds_bytes, lds_granule, drm_family;
    uint64_t fused_off_wgps;                                 /* a bit for each: see layout.h */
    uint64_t shortest_trap_interval, samples_stochastically; /* zero for a method that it lacks */
} Description;

typedef struct ComputeUnit {
    unsigned index, xcc, engine_in_xcc, slot;
    uint64_t *engine_counts, *counts;
    const struct ComputeUnit *next; /* where the next workgroup goes */
} ComputeUnit;

/* A global wave sync resource, which is how a cooperative grid meets. */
typedef struct {
    int32_t still_expected;
    uint32_t generation;
} GridBarrier;

typedef struct {
    bool is_sdma;
    uint64_t ring, ring_bytes, read_pointer, write_pointer;
} QueueLayout;

typedef struct Gpu {
    unsigned index;
    Description description;
    _Atomic uint64_t vram_in_use;

    pthread_mutex_t lock;
    atomic_uint pause_requests, asleep;
    bool has_thread;

    AddressSpace memory;
    _Atomic uint64_t *doorbells;
    struct Queue *queues[MAX_QUEUES];
    unsigned queue_count;
    uint64_t packets_finished;
    struct Workers *workers;

    ComputeUnit *compute_units;
    EventCounts *engine_counts, *cu_counts, *channel_counts; /* see layout.h */
    struct Perfmon *perfmon;
    bool models_lds, models_coalescer, models_caches; /* each from when a counter first needs it */

    bool is_sampled;
    Sampling sampling;

    GridBarrier grid_barriers[GWS_RESOURCES];
    struct Caches *free_caches;
} Gpu;

Gpu *gpu_create(unsigned index, const Description *description, FILE *events);
void gpu_pause(Gpu *gpu);
void gpu_resume(Gpu *gpu);
void gpu_wake(Gpu *gpu);
void gpu_start_thread(Gpu *gpu);
/* One that takes no signals. */
void start_thread(void *(*function)(void *), void *argument);

/* A queue is known by its doorbell's index. Adding returns it, or -1. These pause the GPU themselves. */
int gpu_add_queue(Gpu *gpu, const QueueLayout *layout);
bool gpu_remove_queue(Gpu *gpu, unsigned doorbell);
bool gpu_suspend_queue(Gpu *gpu, unsigned doorbell, bool suspended);
bool gpu_make_queue_cooperative(Gpu *gpu, unsigned doorbell);
void gpu_set_doorbells(Gpu *gpu, void *doorbells);
/* For a paused GPU: stops the queues that live in memory which is about to go. */
void gpu_stop_queues_in(Gpu *gpu, uint64_t address, uint64_t size);

uint64_t host_nanoseconds(void);
__attribute__((const, visibility("hidden"))) bool uses_avx2(void);

/* The GPU's clock has a rate and an origin of its own, so that mixing it up with the host's shows. */
static inline uint64_t ticks_at(uint64_t nanoseconds) {
    return nanoseconds / NANOSECONDS_PER_TICK + (1ull << 40);
}

static inline uint64_t gpu_ticks(void) { return ticks_at(host_nanoseconds()); }
