/* What ROCr calls, and the process's start, fork and end. */
#include <stdlib.h>

#include "probe.h"

probe_t probe;

static bool open_capture(void) {
    const char *folder = probe.settings.folder;
    /* The dispatches go last: their file stands for a complete set. */
    return stream_open(&probe.strings, folder, "strings.bin", 1) &&
           stream_open(&probe.code_objects, folder, "code_objects.bin", sizeof(code_object_record_t)) &&
           stream_open(&probe.kernels, folder, "kernels.bin", sizeof(kernel_record_t)) &&
           stream_open(&probe.dispatches, folder, "dispatches.bin", sizeof(dispatch_record_t));
}

/* HIP 5 never shuts HSA down. Everything stays in place, because later exit handlers may still dispatch. */
static void finish_capture(void) {
    if (!probe.active) return;
    for (uint32_t i = 0; i < probe.gpu_count; i++) launches_drain(&probe.gpus[i], NULL);
    probe.dispatches.header->closed_at = hsa_timestamp();
}

/* The child has neither our threads nor the GPU's memory. If it starts HSA, it gets a capture of its own. */
static void disown_capture_in_child(void) {
    probe = (probe_t){0};
    forget_thread_id();
}

static void watch_process(void) {
    atexit(finish_capture);
    pthread_atfork(NULL, NULL, disown_capture_in_child);
}

/* Always succeeds: ROCr 5.2 crashes at shutdown after a tool has failed. */
EXPORT bool OnLoad(HsaApiTable *table, uint64_t version, uint64_t failed_count, const char *const *failed) {
    (void)version, (void)failed_count, (void)failed;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_process);
    if (probe.active || !api_attach(table) || !agents_introduce()) return true;
    /* After hsa_shut_down and another hsa_init, the same files and ids go on. */
    if (!probe.dispatches.header && !open_capture()) return true;
    probe.dispatches.header->closed_at = 0;
    probe.active = true;
    kernels_hook();
    queues_hook();
    authors_hook();
    waits_hook();
    return true;
}

static void release_gpu(gpu_t *gpu) {
    harvester_stop(gpu);
    /* What the GPU may still be using is left for the runtime, which frees everything next. */
    bool idle = !gpu->in_flight;
    if (idle) counters_release(gpu);
    launches_release(gpu);
    while (gpu->queues) queue_forget(gpu->queues);
    map_free(&gpu->kernels);
    map_free(&gpu->swaps);
}

EXPORT void OnUnload(void) {
    if (!probe.active) return;
    finish_capture();
    for (uint32_t i = 0; i < probe.gpu_count; i++) release_gpu(&probe.gpus[i]);
    probe.active = false;
    probe.gpu_count = 0;
    free(probe.gpus);
}
