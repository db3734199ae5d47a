/* What ROCr calls. */
#include <stdlib.h>

#include "probe.h"

probe_t probe;

/* Always succeeds: ROCr 5.2 crashes at shutdown after a tool has failed. */
EXPORT bool OnLoad(HsaApiTable *table, uint64_t version, uint64_t failed_count, const char *const *failed) {
    (void)version, (void)failed_count, (void)failed;
    if (probe.active || !capture_start() || !api_attach(table) || !agents_introduce()) return true;
    /* After hsa_shut_down and another hsa_init, the same files and ids go on. */
    probe.dispatches.header->closed_at = 0;
    probe.active = true;
    code_objects_hook();
    queues_hook();
    authors_hook();
    waits_hook();
    if (probe.settings.traces & TRACE_MEMORY_COPY) copies_hook();
    if (probe.settings.traces & TRACE_MEMORY_ALLOCATION) allocations_hook();
    /* Last, so that it wraps our other hooks, while our own calls go past it. */
    if (probe.settings.traces & TRACE_HSA_API) calls_hook();
    return true;
}

static void release_gpu(gpu_t *gpu) {
    harvester_stop(gpu);
    /* What the GPU may still be using is left for the runtime, which frees everything next. */
    if (!gpu->in_flight) counters_release(gpu);
    launches_release(gpu);
    while (gpu->queues) queue_forget(gpu->queues);
    map_free(&gpu->kernels);
    map_free(&gpu->code_objects);
    map_free(&gpu->swaps);
    map_free(&gpu->copy_times);
}

EXPORT void OnUnload(void) {
    if (!probe.active) return;
    capture_finish();
    for (uint32_t i = 0; i < probe.gpu_count; i++) release_gpu(&probe.gpus[i]);
    probe.active = false;
    probe.gpu_count = 0;
    free(probe.gpus);
    map_free(&probe.agent_ids);
}
