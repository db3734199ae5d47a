/* The driver's part in PC sampling. */
#pragma once

#include <stdint.h>

typedef struct {
    uint64_t handler, memory;
    uint32_t gpu_id, padding;
} KfdTrapHandler;

typedef struct {
    uint64_t interval, shortest, longest, flags;
    uint32_t method, unit;
} KfdSampleInfo;

typedef struct {
    KfdSampleInfo *infos;
    uint32_t count, operation, gpu_id, trace_id, flags, revision;
} KfdPcSampling;

int set_trap_handler(const KfdTrapHandler *request);
int control_pc_sampling(KfdPcSampling *request);
