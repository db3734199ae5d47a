/* What ROCr calls. */
#include <stdlib.h>

#include "probe.h"

probe_t probe;

/* Always succeeds: ROCr 5.2 crashes at shutdown after a tool has failed. */
EXPORT bool OnLoad(HsaApiTable *table, uint64_t version, uint64_t failed_count, const char *const *failed) {
    (void)version, (void)failed_count, (void)failed;
    if (probe.active || !capture_start() || !api_attach(table)) return true;
    pthread_mutex_lock(&probe.setup_lock);
    probe.active = agents_introduce();
    pthread_mutex_unlock(&probe.setup_lock);
    if (!probe.active) return true;
    /* After hsa_shut_down and another hsa_init, the same files and ids go on. */
    probe.dispatches.header->closed_at = 0;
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
    counters_stop(gpu);
    launches_release(gpu);
    while (gpu->queues) queue_forget(gpu->queues);
    map_free(&gpu->kernels);
    map_free(&gpu->code_objects);
    map_free(&gpu->swaps);
    map_free(&gpu->copy_times);
}

EXPORT void OnUnload(void) {
    if (probe.active) capture_finish();
    if (!probe.active) return;
    pthread_mutex_lock(&probe.setup_lock);
    FOR_EACH_GPU (gpu) release_gpu(gpu);
    probe.active = false;
    probe.gpu_count = 0;
    free(probe.gpus);
    map_free(&probe.agent_ids);
    pthread_mutex_unlock(&probe.setup_lock);
}
