/* The host threads that run a GPU's workgroups: its own, and helpers that join it for a long dispatch. */
#pragma once

#include "device/gpu.h"

enum { MAX_WORKERS = 64, MAX_WORKGROUP_ITEMS = 1024 };

struct Dispatch;

/* What one thread may change without a lock. */
typedef struct Worker {
    _Alignas(64) Gpu *gpu;
    unsigned index;                         /* 0 for the GPU's own thread */
    EventCounts *engine_counts, *cu_counts; /* the GPU's, or a helper's share that is still to be added */
    EventCounts uncounted; /* takes the place of an engine's for queues that have counting off */
    bool has_counted;
    struct Workgroup *free_workgroups;
    /* Packed work-item ids, for workgroups of this shape. */
    uint32_t shape[3], item_ids[MAX_WORKGROUP_ITEMS + 64];
} Worker;

void workers_create(Gpu *gpu);
Worker *own_worker(const Gpu *gpu);
unsigned worker_count(const Gpu *gpu);

/* The rest are for the GPU's own thread, or whoever has paused it. */

/* Sets the helpers to work on the dispatch, unless they have another. */
void workers_help(Gpu *gpu, struct Dispatch *dispatch);
/* Returns when they have stopped. They keep their workgroups, and go on at the next workers_help. */
void workers_halt(Gpu *gpu);
void workers_release(Gpu *gpu, const struct Dispatch *dispatch);
/* Halts them, and brings the GPU's event counts up to date. */
void workers_collect(Gpu *gpu);
