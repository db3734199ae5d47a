/* Times the packets that HIP writes to record an event or to wait for one. The packet and its signal stay as
 * they are, between two empty barriers of ours. */
#include <stdlib.h>

#include "probe.h"

struct Barrier {
    Barrier *next;
    const Queue *queue;
    hsa_signal_t reached, passed;
    barrier_record_t *record;
};

static bool is_for_an_event(const Submitter *submitter) {
    if (!submitter->collecting || !submitter->in_hip_call) return false;
    const call_record_t *call = stream_record(&probe.calls, submitter->call - 1);
    return IS_HIP_EVENT_CALL(call->function);
}

static bool make_signal(hsa_signal_t *signal) {
    return !hsa.hsa_amd_signal_create(1, 0, NULL, HSA_AMD_SIGNAL_AMD_GPU_ONLY, signal);
}

static void discard(Barrier *barrier) {
    if (barrier->reached.handle) hsa.hsa_signal_destroy(barrier->reached);
    if (barrier->passed.handle) hsa.hsa_signal_destroy(barrier->passed);
    free(barrier);
}

/* Null if the packet has to run untimed. */
static Barrier *watch(Queue *queue, const Submitter *submitter) {
    Gpu *gpu = queue->gpu;
    Barrier *barrier = calloc(1, sizeof *barrier);
    if (!barrier) return NULL;
    uint64_t position;
    if (make_signal(&barrier->reached) && make_signal(&barrier->passed))
        barrier->record = stream_append(&probe.barriers, 1, &position);
    if (!barrier->record) {
        discard(barrier);
        return NULL;
    }
    *barrier->record = (barrier_record_t){0, 0, submitter->call, submitter->thread_id, gpu->id, queue->id};
    barrier->queue = queue;
    barrier->next = gpu->barriers;
    gpu->barriers = barrier;
    count_in_flight(gpu, 1);
    return barrier;
}

bool barriers_rewrite(Batch *batch, Queue *queue, const Packet *packet, uint64_t index) {
    if (!(probe.settings.traces & TRACE_HIP_EVENT) || is_dispatch(packet)) return false;
    Submitter submitter = submitter_of(queue, index);
    Barrier *barrier = is_for_an_event(&submitter) ? watch(queue, &submitter) : NULL;
    if (!barrier) return false;
    uint16_t order = packet->header & BARRIER_BIT;
    batch->packets[batch->count++] = barrier_packet(order, NO_SIGNAL, barrier->reached);
    rewrite_packet(batch, queue, packet, NULL);
    batch->packets[batch->count++] = barrier_packet(0, NO_SIGNAL, barrier->passed);
    return true;
}

static uint64_t time_of(const Gpu *gpu, hsa_signal_t signal) {
    hsa_amd_profiling_dispatch_time_t times = {0};
    hsa.hsa_amd_profiling_get_dispatch_time(gpu->agent, signal, &times);
    return ticks_to_time(times.end);
}

void barriers_retire(Gpu *gpu, const Queue *stopped) {
    for (Barrier **link = &gpu->barriers, *barrier; (barrier = *link);) {
        bool has_passed = signal_value(barrier->reached) <= 0 && signal_value(barrier->passed) <= 0;
        if (!has_passed && barrier->queue != stopped) {
            link = &barrier->next;
            continue;
        }
        if (has_passed) barrier->record->start = time_of(gpu, barrier->reached);
        if (has_passed) barrier->record->end = time_of(gpu, barrier->passed);
        *link = barrier->next;
        count_in_flight(gpu, -1);
        discard(barrier);
    }
}
