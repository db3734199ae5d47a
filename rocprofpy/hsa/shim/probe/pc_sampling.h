/* PC sampling, and the keys by which a sample names its dispatch. */
#pragma once

#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>

#include "ring.h"
#include "stream.h"

struct Gpu;
struct Queue;
struct Launch;

typedef struct {
    Stream keys; /* guarded by the GPU's lock */
    Stream samples, losses;
    hsa_ven_amd_pcs_t session;
    void *delivery; /* ROCr hands over its samples in one piece */
    pthread_t thread;
    sem_t wakeup;
    bool thread_running;
    int flushes_to_keep; /* how many more may hold samples of a recorded dispatch */
    uint64_t flushes;
} PcSampler;

/* pc_sampling.c: starting and stopping want the setup lock held. */
void pc_sampling_attach(const HsaApiTable *root);
void pc_sampling_start(struct Gpu *gpu);
void pc_sampling_stop(struct Gpu *gpu);
void pc_sampling_expect_samples(PcSampler *sampler);
/* Takes no lock, and may be called from a signal handler. */
void pc_sampling_flush_by(struct Gpu *gpu, uint64_t deadline);

/* packet_keys.c: opening and closing want the setup lock held, and noting the GPU's. */
bool gpu_file_open(Stream *stream, const struct Gpu *gpu, const char *kind, uint32_t record_bytes);
void packet_keys_open(struct Gpu *gpu);
void packet_keys_close(struct Gpu *gpu);
/* For the kernel that is added to the batch next. `launch` is null if we do not watch it. */
void packet_keys_note(Batch *batch, struct Queue *queue, const struct Launch *launch);
