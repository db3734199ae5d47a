/* Times asynchronous copies. Each gets a signal of ours, and the completion thread then completes the
 * application's.
 */
#include <stdlib.h>

#include "probe.h"

struct Copy {
    Copy *next;
    Gpu *gpu;
    hsa_signal_t timing, application_signal;
    copy_record_t *record;
    bool is_behind_fence;
};

static void forget_times(hsa_signal_t signal) {
    FOR_EACH_GPU(gpu) {
        pthread_mutex_lock(&gpu->lock);
        hsa_amd_profiling_dispatch_time_t *kept = map_find(&gpu->copy_times, signal.handle);
        if (kept) kept->end = 0;
        pthread_mutex_unlock(&gpu->lock);
    }
}

/* Null if the copy has to run untimed. ROCr never signals a copy of no bytes. */
static Copy *prepare(hsa_agent_t source, hsa_agent_t destination, uint64_t bytes, hsa_signal_t done) {
    Gpu *gpu = find_gpu(source) ?: find_gpu(destination) ?: probe.gpu_count ? probe.gpus : NULL;
    if (!gpu || !bytes || !done.handle) return NULL;
    if (!(probe.settings.traces & TRACE_MEMORY_COPY)) { /* an earlier session has brought in the hooks */
        forget_times(done);
        return NULL;
    }
    Copy *copy = completion_thread_start(gpu) ? malloc(sizeof *copy) : NULL;
    if (!copy) return NULL;
    *copy = (Copy){.gpu = gpu, .application_signal = done};
    if (!hsa.hsa_amd_signal_create(1, 0, NULL, HSA_AMD_SIGNAL_AMD_GPU_ONLY, &copy->timing)) return copy;
    free(copy);
    return NULL;
}

static void discard(Copy *copy) {
    hsa.hsa_signal_destroy(copy->timing);
    free(copy);
}

static uint32_t submitted(uint32_t status, Copy *copy, hsa_agent_t source, hsa_agent_t destination,
                          uint64_t bytes) {
    if (copy && status) discard(copy);
    if (!copy || status) return status;
    uint64_t position;
    copy->record = trace_append(TRACE_MEMORY_COPY, &probe.copies, &position);
    if (copy->record)
        *copy->record = (copy_record_t){.bytes = bytes,
                                        .correlation_id = current_call(),
                                        .thread_id = thread_id(),
                                        .source_agent_id = agent_id_of(source.handle),
                                        .destination_agent_id = agent_id_of(destination.handle)};
    Gpu *gpu = copy->gpu;
    pthread_mutex_lock(&gpu->lock);
    copy->next = gpu->copies;
    gpu->copies = copy;
    count_in_flight(gpu, 1);
    completion_thread_hurry(gpu);
    pthread_mutex_unlock(&gpu->lock);
    return status;
}

static void finish(Gpu *gpu, Copy *copy) {
    hsa_amd_profiling_dispatch_time_t times = {0};
    hsa.hsa_amd_profiling_get_async_copy_time(copy->timing, &times);
    if (copy->record) {
        copy->record->start = ticks_to_time(times.start);
        copy->record->end = ticks_to_time(times.end);
    }
    hsa_amd_profiling_dispatch_time_t *kept = map_insert(&gpu->copy_times, copy->application_signal.handle);
    if (kept) *kept = times;
    hsa.hsa_signal_subtract_screlease(copy->application_signal, 1);
    count_in_flight(gpu, -1);
    gpu->progress++;
    discard(copy);
}

void copies_retire(Gpu *gpu) {
    for (Copy **link = &gpu->copies, *copy; (copy = *link);) {
        if (signal_value(copy->timing) > 0) {
            link = &copy->next;
        } else {
            *link = copy->next;
            finish(gpu, copy);
        }
    }
}

void copies_set_fence(Gpu *gpu) {
    for (Copy *copy = gpu->copies; copy; copy = copy->next) copy->is_behind_fence = true;
}

bool copies_are_behind_fence(const Gpu *gpu) {
    for (const Copy *copy = gpu->copies; copy; copy = copy->next)
        if (copy->is_behind_fence) return true;
    return false;
}

static uint32_t copy_linear(void *to, hsa_agent_t destination, void *from, hsa_agent_t source, size_t bytes,
                            uint32_t count, void *dependencies, hsa_signal_t done) {
    Copy *copy = prepare(source, destination, bytes, done);
    uint32_t status = hsa.hsa_amd_memory_async_copy(to, destination, from, source, bytes, count, dependencies,
                                                    copy ? copy->timing : done);
    return submitted(status, copy, source, destination, bytes);
}

static uint32_t copy_on_engine(void *to, hsa_agent_t destination, void *from, hsa_agent_t source,
                               size_t bytes, uint32_t count, void *dependencies, hsa_signal_t done,
                               uint32_t engine, bool force_sdma) {
    Copy *copy = prepare(source, destination, bytes, done);
    uint32_t status =
        hsa.hsa_amd_memory_async_copy_on_engine(to, destination, from, source, bytes, count, dependencies,
                                                copy ? copy->timing : done, engine, force_sdma);
    return submitted(status, copy, source, destination, bytes);
}

static uint32_t copy_rectangle(void *to, void *to_offset, void *from, void *from_offset, hsa_dim3_t *range,
                               hsa_agent_t agent, uint32_t direction, uint32_t count, void *dependencies,
                               hsa_signal_t done) {
    hsa_agent_t source = direction == hsaHostToDevice || direction == hsaHostToHost ? probe.cpu : agent;
    hsa_agent_t destination = direction == hsaDeviceToHost || direction == hsaHostToHost ? probe.cpu : agent;
    uint64_t bytes = range ? (uint64_t)range->x * range->y * range->z : 0;
    Copy *copy = prepare(source, destination, bytes, done);
    uint32_t status =
        hsa.hsa_amd_memory_async_copy_rect(to, to_offset, from, from_offset, range, agent, direction, count,
                                           dependencies, copy ? copy->timing : done);
    return submitted(status, copy, source, destination, bytes);
}

/* The application's signal never took part in a copy, so it gets the times of the last one it stood for. */
static uint32_t get_copy_time(hsa_signal_t signal, hsa_amd_profiling_dispatch_time_t *times) {
    hsa_amd_profiling_dispatch_time_t latest = {0};
    FOR_EACH_GPU(gpu) {
        pthread_mutex_lock(&gpu->lock);
        const hsa_amd_profiling_dispatch_time_t *kept = map_find(&gpu->copy_times, signal.handle);
        if (kept && kept->end > latest.end) latest = *kept;
        pthread_mutex_unlock(&gpu->lock);
    }
    if (!latest.end || !times) return hsa.hsa_amd_profiling_get_async_copy_time(signal, times);
    *times = latest;
    return HSA_STATUS_SUCCESS;
}

static uint32_t copy_batch(void *copies, uint32_t count, uint32_t dependency_count, void *dependencies) {
    SAY_ONCE("this runtime copies in batches, which are missing from the copies. Upgrade rocprofpy");
    return hsa.hsa_amd_memory_async_batch_copy(copies, count, dependency_count, dependencies);
}

static uint32_t keep_profiling(bool enable) {
    (void)enable;
    return hsa.hsa_amd_profiling_async_copy_enable(true);
}

void copies_hook(void) {
    keep_profiling(true);
    HOOK(hsa_amd_profiling_async_copy_enable, keep_profiling);
    HOOK(hsa_amd_profiling_get_async_copy_time, get_copy_time);
    HOOK(hsa_amd_memory_async_copy, copy_linear);
    HOOK(hsa_amd_memory_async_copy_on_engine, copy_on_engine);
    HOOK(hsa_amd_memory_async_copy_rect, copy_rectangle);
    HOOK(hsa_amd_memory_async_batch_copy, copy_batch);
}
