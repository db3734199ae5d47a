/* Replaces each of the application's GPU queues with an intercept queue. */
#include <stdlib.h>

#include "probe.h"

typedef void (*error_callback_t)(uint32_t, hsa_queue_t *, void *);

static uint32_t queues_made;

/* Before ROCm 6.0 a full hardware ring is fatal, so it has to hold what we add to the application's fill. */
static uint32_t ring_size(const gpu_t *gpu, uint32_t requested) {
    uint32_t largest = 0;
    hsa.hsa_agent_get_info(gpu->agent, HSA_AGENT_INFO_QUEUE_MAX_SIZE, &largest);
    if (probe.ring_can_overflow || requested > largest) return requested;
    uint32_t enlarged = requested * (gpu->counting.group_count || probe.settings.in_sessions ? 8 : 4);
    return enlarged < largest ? enlarged : largest;
}

/* The first queue on a GPU sets up its counters and its thread. */
static bool prepare_gpu(gpu_t *gpu) {
    if (probe.recording && !gpu->has_had_queue && !gpu->counting.groups) counters_start(gpu);
    gpu->has_had_queue = true;
    return harvester_start(gpu);
}

static void adopt_queue(gpu_t *gpu, queue_t *queue) {
    queue->gpu = gpu;
    queue->id = __atomic_add_fetch(&queues_made, 1, __ATOMIC_RELAXED);
    queue->ring_size = queue->handle->size;
    authors_watch(queue);
    hsa.hsa_amd_profiling_set_profiler_enabled(queue->handle, 1);
    pthread_mutex_lock(&gpu->lock);
    queue->next = gpu->queues;
    gpu->queues = queue;
    pthread_mutex_unlock(&gpu->lock);
    if (hsa.hsa_amd_queue_intercept_register(queue->handle, intercept_packets, queue))
        SAY_ONCE("the runtime would not intercept a queue; its kernels are missing from the results");
}

static uint32_t create_queue(hsa_agent_t agent, uint32_t size, uint32_t type, error_callback_t callback,
                             void *data, uint32_t private_size, uint32_t group_size, hsa_queue_t **result) {
    gpu_t *gpu = find_gpu(agent);
    queue_t *queue = gpu && result ? calloc(1, sizeof *queue) : NULL;
    if (!queue)
        return hsa.hsa_queue_create(agent, size, type, callback, data, private_size, group_size, result);

    uint32_t status = HSA_STATUS_SUCCESS;
    pthread_mutex_lock(&probe.setup_lock);
    if (type == HSA_QUEUE_TYPE_COOPERATIVE && gpu->cooperative) {
        *result = gpu->cooperative->handle;
    } else if (!prepare_gpu(gpu)) {
        status = hsa.hsa_queue_create(agent, size, type, callback, data, private_size, group_size, result);
    } else {
        status = hsa.hsa_amd_queue_intercept_create(agent, ring_size(gpu, size), type, callback, data,
                                                    private_size, group_size, result);
        if (status == HSA_STATUS_SUCCESS) {
            queue->handle = *result;
            adopt_queue(gpu, queue);
            if (type == HSA_QUEUE_TYPE_COOPERATIVE) gpu->cooperative = queue;
            queue = NULL;
        }
    }
    pthread_mutex_unlock(&probe.setup_lock);
    free(queue);
    return status;
}

static uint32_t destroy_queue(hsa_queue_t *handle);

/* An intercept queue cannot keep its ring in device memory, so that flag is dropped. */
static uint32_t create_described_queue(hsa_agent_t agent, hsa_amd_queue_create_desc_t *wanted) {
    if (wanted->engine_type != HSA_AMD_QUEUE_ENGINE_COMPUTE || !find_gpu(agent))
        return hsa.hsa_amd_queue_create(agent, wanted, 1);
    hsa_queue_t *made = NULL;
    uint32_t packets = wanted->queue_size_bytes / sizeof(hsa_kernel_dispatch_packet_t);
    uint32_t status = create_queue(agent, packets, wanted->type, wanted->callback, wanted->callback_data,
                                   wanted->private_segment_size, UINT32_MAX, &made);
    if (!status) status = hsa.hsa_amd_queue_set_priority(made, wanted->priority);
    if (!status && wanted->cu_mask_count)
        hsa.hsa_amd_queue_cu_set_mask(made, wanted->cu_mask_count, wanted->cu_mask);
    if (status && made) destroy_queue(made);
    wanted->queue = status ? NULL : made;
    return status;
}

/* Each queue that can be made is made, and the first failure is returned. */
static uint32_t create_described_queues(hsa_agent_t agent, hsa_amd_queue_create_desc_t *wanted,
                                        uint32_t count) {
    if (!wanted || !count) return hsa.hsa_amd_queue_create(agent, wanted, count);
    if (wanted->version != HSA_AMD_QUEUE_CREATE_DESC_VERSION) {
        SAY_ONCE(
            "this runtime describes queues in a newer way; their kernels are missing. Upgrade rocprofpy");
        return hsa.hsa_amd_queue_create(agent, wanted, count);
    }
    uint32_t first_failure = HSA_STATUS_SUCCESS;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t status = create_described_queue(agent, &wanted[i]);
        first_failure = first_failure ?: status;
    }
    return first_failure;
}

static queue_t *find_queue(const hsa_queue_t *handle) {
    queue_t *found = NULL;
    for (gpu_t *gpu = probe.gpus; !found && gpu < probe.gpus + probe.gpu_count; gpu++) {
        pthread_mutex_lock(&gpu->lock);
        for (found = gpu->queues; found && found->handle != handle;) found = found->next;
        pthread_mutex_unlock(&gpu->lock);
    }
    return found;
}

void queue_forget(queue_t *queue) {
    gpu_t *gpu = queue->gpu;
    pthread_mutex_lock(&gpu->lock);
    queue_t **link = &gpu->queues;
    while (*link != queue) link = &(*link)->next;
    *link = queue->next;
    pthread_mutex_unlock(&gpu->lock);
    authors_unwatch(queue);
    free(queue->authors);
    free(queue);
}

/* Work that a stopped queue leaves behind must not keep the GPU from the other queues. */
static uint32_t stop_queue(queue_t *queue, hsa_queue_t *handle, uint32_t (*stop)(hsa_queue_t *)) {
    launches_drain(queue->gpu, queue);
    uint32_t status = stop(handle);
    pthread_mutex_lock(&queue->gpu->lock);
    launches_abandon(queue);
    pthread_mutex_unlock(&queue->gpu->lock);
    return status;
}

static uint32_t destroy_queue(hsa_queue_t *handle) {
    queue_t *queue = find_queue(handle);
    if (!queue) return hsa.hsa_queue_destroy(handle);
    /* All of a GPU's cooperative queues are one queue, which ROCr would free twice. It is never destroyed. */
    if (handle->type == HSA_QUEUE_TYPE_COOPERATIVE) return HSA_STATUS_SUCCESS;
    /* The next queue may get this address while we are still clearing up. */
    authors_unwatch(queue);
    pthread_mutex_lock(&queue->gpu->lock);
    queue->handle = NULL;
    pthread_mutex_unlock(&queue->gpu->lock);
    uint32_t status = stop_queue(queue, handle, hsa.hsa_queue_destroy);
    queue_forget(queue);
    return status;
}

static uint32_t inactivate_queue(hsa_queue_t *handle) {
    queue_t *queue = find_queue(handle);
    return queue ? stop_queue(queue, handle, hsa.hsa_queue_inactivate) : hsa.hsa_queue_inactivate(handle);
}

/* The application may not turn our timestamps off. */
static uint32_t set_profiling(hsa_queue_t *handle, int32_t enable) {
    return hsa.hsa_amd_profiling_set_profiler_enabled(handle, enable || find_queue(handle));
}

void queues_hook(void) {
    HOOK(hsa_queue_create, create_queue);
    HOOK(hsa_amd_queue_create, create_described_queues);
    HOOK(hsa_queue_destroy, destroy_queue);
    HOOK(hsa_queue_inactivate, inactivate_queue);
    HOOK(hsa_amd_profiling_set_profiler_enabled, set_profiling);
}
