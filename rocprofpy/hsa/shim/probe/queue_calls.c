/* Calls that take a queue and mean the hardware's. */
#include "probe.h"

static hsa_queue_t *hardware_of(hsa_queue_t *handle) {
    const Queue *queue = find_queue(handle);
    return queue ? queue->ring.handle : handle;
}

static uint32_t set_priority(hsa_queue_t *handle, uint32_t priority) {
    return hsa.hsa_amd_queue_set_priority(hardware_of(handle), priority);
}

static uint32_t set_cu_mask(hsa_queue_t *handle, uint32_t bits, void *mask) {
    return hsa.hsa_amd_queue_cu_set_mask(hardware_of(handle), bits, mask);
}

static uint32_t get_cu_mask(hsa_queue_t *handle, uint32_t bits, void *mask) {
    return hsa.hsa_amd_queue_cu_get_mask(hardware_of(handle), bits, mask);
}

static uint32_t register_interceptor(hsa_queue_t *handle, void *handler, void *data) {
    return hsa.hsa_amd_queue_intercept_register(hardware_of(handle), handler, data);
}

/* The application may not turn our timestamps off. */
static uint32_t set_profiling(hsa_queue_t *handle, int32_t enable) {
    return hsa.hsa_amd_profiling_set_profiler_enabled(hardware_of(handle), enable || find_queue(handle));
}

/* A doorbell's id is its address. A program that stores there must ring the front queue's. */
static uint32_t get_info(hsa_queue_t *handle, uint32_t attribute, void *value) {
    uint32_t status = hsa.hsa_amd_queue_get_info(hardware_of(handle), attribute, value);
    if (!status && attribute == HSA_AMD_QUEUE_INFO_DOORBELL_ID && find_queue(handle))
        *(int64_t **)value = &((amd_signal_t *)handle->doorbell_signal.handle)->value;
    return status;
}

void queue_calls_hook(void) {
    HOOK(hsa_amd_queue_set_priority, set_priority);
    HOOK(hsa_amd_queue_cu_set_mask, set_cu_mask);
    HOOK(hsa_amd_queue_cu_get_mask, get_cu_mask);
    HOOK(hsa_amd_queue_intercept_register, register_interceptor);
    HOOK(hsa_amd_profiling_set_profiler_enabled, set_profiling);
    HOOK(hsa_amd_queue_get_info, get_info);
}
