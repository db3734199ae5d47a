/* The probe's life in the runtime: loading, hooking, and leaving before it shuts down. */
#include <stdlib.h>

#include "attach.h"
#include "probe.h"

Probe probe;

/* Callers of hsa_init that have yet to call hsa_shut_down. */
static int runtime_users;

static uint32_t initialize(void) {
    uint32_t status = hsa.hsa_init();
    if (status) return status;
    __atomic_fetch_add(&runtime_users, 1, __ATOMIC_RELAXED);
    if (probe.may_replay) replay_hook_hip_stores(); /* HIP may have been loaded since the first call */
    return status;
}

/* Everything that is given back here is made again if it is needed. */
static void give_back_to_runtime(void) {
    pthread_mutex_lock(&probe.setup_lock);
    FOR_EACH_GPU(gpu) {
        counters_stop(gpu);
        pthread_mutex_lock(&gpu->lock);
        launches_release_spares(gpu, true);
        pthread_mutex_unlock(&gpu->lock);
    }
    pthread_mutex_unlock(&probe.setup_lock);
}

/* For a user that we did not count: its hsa_init ran beside the first, before our hook was there. */
static void carry_on(void) {
    __atomic_store_n(&runtime_users, 1, __ATOMIC_RELAXED);
    probe.dispatches.header->closed_at = 0;
    pthread_mutex_lock(&probe.setup_lock);
    FOR_EACH_GPU(gpu)
        if (probe.recording && gpu->has_had_queue) counters_start(gpu);
    pthread_mutex_unlock(&probe.setup_lock);
}

/* Inside OnUnload, ROCm 7.2 refuses every call. So we finish before the last user leaves. */
static uint32_t shut_down(void) {
    bool is_last = !__atomic_sub_fetch(&runtime_users, 1, __ATOMIC_RELAXED);
    if (is_last && probe.active) capture_finish();
    if (is_last && probe.active) give_back_to_runtime();
    uint32_t status = hsa.hsa_shut_down();
    if (is_last && probe.active) carry_on();
    return status;
}

/* Hooks go in once, in their order. So the first session that needs one brings in all, for later ones. */
void traces_hook(void) {
    if (probe.settings.traces & TRACE_SCRATCH_MEMORY) scratch_hook();
    if (probe.settings.traces & TRACE_KFD) kfd_events_start();
    uint32_t traces = probe.settings.traces & (TRACE_MEMORY_COPY | TRACE_MEMORY_ALLOCATION | TRACE_HSA_API);
    if (!traces || probe.traces_are_hooked) return;
    probe.traces_are_hooked = true;
    if (probe.settings.in_sessions) traces = UINT32_MAX;
    if (traces & TRACE_MEMORY_COPY) copies_hook();
    if (traces & TRACE_MEMORY_ALLOCATION) allocations_hook();
    /* Last, so that it wraps our other hooks, while our own calls go past it. */
    if (traces & TRACE_HSA_API) calls_hook();
}

/* Always succeeds: ROCr 5.2 crashes at shutdown after a tool has failed. */
EXPORT bool OnLoad(HsaApiTable *table, uint64_t version, uint64_t failed_count, const char *const *failed) {
    (void)version, (void)failed_count, (void)failed;
    if (probe.active || !(capture_start() || capture_start_attachable()) || !api_attach(table)) return true;
    kept_code_drop_all();
    pthread_mutex_lock(&probe.setup_lock);
    probe.active = agents_introduce();
    pthread_mutex_unlock(&probe.setup_lock);
    if (!probe.active) return true;
    runtime_users = 1;
    pc_sampling_attach(table);
    scratch_attach(table);
    /* Any later session may replay kernels, and then has to know all memory. */
    if (probe.settings.in_sessions || probe.is_attachable || probe.settings.config.replay_budget)
        replay_hook();
    HOOK(hsa_init, initialize);
    HOOK(hsa_shut_down, shut_down);
    code_objects_hook();
    queues_hook();
    queue_calls_hook();
    front_indices_hook();
    forwarding_hook();
    waits_hook();
    probe.traces_are_hooked = false;
    traces_hook();
    /* After hsa_shut_down and another hsa_init, the same files and ids go on. */
    probe.dispatches.header->closed_at = 0;
    attach_listen();
    return true;
}

static void forget_gpu(Gpu *gpu) {
    completion_thread_stop(gpu);
    while (gpu->queues) queue_forget(gpu->queues);
    launches_release_spares(gpu, false);
    free(gpu->spare_signals.items);
    map_free(&gpu->kernels);
    map_free(&gpu->code_objects);
    map_free(&gpu->replaced_signals);
    map_free(&gpu->copy_times);
}

/* Frees only our own memory. Queues that the program left alive go with the runtime. */
EXPORT void OnUnload(void) {
    if (!probe.active) return;
    pthread_mutex_lock(&probe.setup_lock);
    FOR_EACH_GPU(gpu) forget_gpu(gpu);
    probe.active = false;
    probe.gpu_count = 0;
    free(probe.gpus);
    map_free(&probe.agent_ids);
    pthread_mutex_unlock(&probe.setup_lock);
}
