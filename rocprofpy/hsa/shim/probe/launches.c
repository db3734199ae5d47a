/* Launches in flight: their signals, noticing their end, and completing their records. */
#include <stdlib.h>

#include "probe.h"

/* Packets without the barrier bit can finish out of order; this bounds the search for them. */
#define MAX_UNFINISHED_TO_PASS 64
/* A signal that the GPU has just written misses the cache. Many such misses can overlap. */
#define RETIRED_TOGETHER 64
#define DRAIN_TIME (250 * MILLISECOND)

/* These signals raise no interrupt, so they use none of the process's 4096 driver events. */
static bool ensure_signal(hsa_signal_t *signal) {
    return signal->handle || !hsa.hsa_amd_signal_create(1, 0, NULL, HSA_AMD_SIGNAL_AMD_GPU_ONLY, signal);
}

void count_in_flight(gpu_t *gpu, int change) {
    __atomic_store_n(&gpu->in_flight, gpu->in_flight + change, __ATOMIC_RELAXED);
}

launch_t *launch_begin(queue_t *queue, uint64_t packet_index, bool gated) {
    gpu_t *gpu = queue->gpu;
    if (gated || (!gpu->spare_launches && gpu->in_flight >= RETIRED_TOGETHER)) launches_retire(queue);
    if (!gpu->spare_launches) gpu->spare_launches = calloc(1, sizeof(launch_t));
    launch_t *launch = gpu->spare_launches;
    if (!launch || !ensure_signal(&launch->timing) || (gated && !ensure_signal(&launch->gate))) {
        SAY_ONCE("out of memory for signals; some kernels run untimed and are listed as unfinished");
        return NULL;
    }
    gpu->spare_launches = launch->next;
    __builtin_prefetch(launch->next, 1);
    *launch = (launch_t){
        .timing = launch->timing, .gate = launch->gate, .packet_index = packet_index, .gated = gated};
    *(queue->oldest ? &queue->newest->next : &queue->oldest) = launch;
    queue->newest = launch;
    count_in_flight(gpu, 1);
    return launch;
}

void launch_stands_in_for(gpu_t *gpu, launch_t *launch, hsa_signal_t application_signal) {
    launch->application_signal = application_signal;
    swap_t *swap = map_insert(&gpu->swaps, application_signal.handle);
    if (swap) *swap = (swap_t){.swapped = true, .in_flight = launch};
}

static bool has_finished(const launch_t *launch) {
    return launch->set ? signal_value(launch->gate) == GATE_COUNTERS_READ : signal_value(launch->timing) <= 0;
}

static void recycle(queue_t *queue, launch_t *launch, hsa_amd_profiling_dispatch_time_t times) {
    gpu_t *gpu = queue->gpu;
    swap_t *swap =
        launch->application_signal.handle ? map_find(&gpu->swaps, launch->application_signal.handle) : NULL;
    if (swap && swap->in_flight == launch) *swap = (swap_t){.swapped = true, .times = times};
    if (launch->gated) serializer_remove(queue, launch);
    signal_set(launch->timing, 1);
    launch->next = gpu->spare_launches;
    gpu->spare_launches = launch;
    count_in_flight(gpu, -1);
}

static void finish(queue_t *queue, launch_t *launch) {
    hsa_amd_profiling_dispatch_time_t times = {0};
    if (launch->record || launch->application_signal.handle)
        hsa.hsa_amd_profiling_get_dispatch_time(queue->gpu->agent, launch->timing, &times);
    if (launch->set) group_save(launch->set->group, launch->set, launch->dispatch_id);
    if (launch->record) {
        launch->record->start = ticks_to_time(times.start);
        launch->record->end = ticks_to_time(times.end);
        __atomic_store_n(&launch->record->state, DISPATCH_FINISHED, __ATOMIC_RELEASE);
    }
    /* Out of order, a later packet has been read but an earlier one may still hold its slot. */
    if (launch->waits_for_earlier || !queue->oldest || queue->oldest->ring_position > launch->ring_position)
        queue->ring_consumed = launch->ring_position;
    recycle(queue, launch, times);
}

void launches_retire(queue_t *queue) {
    launch_t *previous = NULL, *launch;
    for (int passed = 0; (launch = previous ? previous->next : queue->oldest);) {
        if (previous && (launch->waits_for_earlier || passed > MAX_UNFINISHED_TO_PASS)) return;
        if (has_finished(launch)) {
            if (launch->next && launch->next->next)
                __builtin_prefetch((void *)launch->next->next->timing.handle);
            *(previous ? &previous->next : &queue->oldest) = launch->next;
            if (queue->newest == launch) queue->newest = previous;
            finish(queue, launch);
        } else {
            previous = launch;
            passed++;
        }
    }
}

void launches_advance(gpu_t *gpu) {
    for (queue_t *queue = gpu->queues; queue; queue = queue->next) launches_retire(queue);
    copies_retire(gpu);
    serializer_open_gates(gpu);
}

/* For a queue that the hardware no longer runs. Its unfinished dispatches stay in the capture as such. */
void launches_abandon(queue_t *queue) {
    launches_retire(queue);
    queue->inactive = true;
    for (launch_t *launch; (launch = queue->oldest);) {
        queue->oldest = launch->next;
        recycle(queue, launch, (hsa_amd_profiling_dispatch_time_t){0});
    }
    serializer_open_gates(queue->gpu);
}

/* Gives work that nobody waited for a moment to finish. */
void launches_drain(gpu_t *gpu, const queue_t *only) {
    for (uint64_t deadline = monotonic_time() + DRAIN_TIME;; sleep_for(50 * MICROSECOND)) {
        pthread_mutex_lock(&gpu->lock);
        launches_advance(gpu);
        bool busy = only ? only->oldest != NULL : gpu->in_flight != 0;
        pthread_mutex_unlock(&gpu->lock);
        if (!busy || monotonic_time() > deadline) return;
    }
}

void launches_release(gpu_t *gpu) {
    for (launch_t *launch; (launch = gpu->spare_launches); free(launch)) {
        gpu->spare_launches = launch->next;
        if (launch->timing.handle) hsa.hsa_signal_destroy(launch->timing);
        if (launch->gate.handle) hsa.hsa_signal_destroy(launch->gate);
    }
}
