/* Kernel replay, as the rest of the probe sees it. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

#include "packets.h"

struct Gpu;
struct Queue;
struct Launch;
typedef struct Replayer Replayer;

/* From draining on, the program may not change device memory. Only while running may another kernel start. */
typedef enum { REPLAY_IDLE, REPLAY_DRAINING, REPLAY_COPYING, REPLAY_RUNNING } ReplayPhase;

typedef struct {
    Replayer *replayer; /* null unless kernels are replayed */
    ReplayPhase phase;  /* read without the GPU's lock too */
    uint64_t since, ended;
    uint64_t extra_patience; /* for a kernel that is known to be long */
    pthread_cond_t changed;
} GpuReplay;

typedef struct {
    struct Launch *launch; /* the last that was sent, if what follows it is held back */
    Packet packet;
    uint64_t recorded, ended, awaited; /* counts of launches to replay */
    uint32_t held_thread, halvings;    /* of that thread's patience */
} QueueReplay;

/* replay_hooks.c: has to come before the probe's other hooks. */
void replay_hook(void);
/* replay_hip_stores.c: does nothing until HIP is loaded. */
void replay_hook_hip_stores(void);

/* replay.c: starting and stopping want the setup lock held, and the others the GPU's. */
Replayer *replay_start(struct Gpu *gpu);
void replay_stop(struct Gpu *gpu);
void replay_consider(struct Queue *queue, struct Launch *launch);
/* For any launch whose turn has come. True if the replay is going to open its gate. */
bool replay_takes_turn(struct Gpu *gpu, const struct Launch *launch);
/* Makes the run that is under way the last, if there is one. */
void replay_interrupt(struct Gpu *gpu);
void replay_forget(struct Queue *queue);

/* replay_holds.c: the first two want the GPU's lock held, and let go of it while they wait. */
void replay_hold_launcher(struct Queue *queue);
/* False if there was no replay to wait for. */
bool replay_wait(struct Gpu *gpu);
void replay_hold_observer(void);
