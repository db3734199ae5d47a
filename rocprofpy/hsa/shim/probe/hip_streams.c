/* Numbers HIP's streams as they are made, from 1. The default stream is 0. */
#include "probe.h"

enum { NULL_STREAM, LEGACY_STREAM, PER_THREAD_STREAM };

/* A handle is reused once its stream is destroyed. */
static uint64_t number_of(uint64_t stream, bool is_new) {
    pthread_mutex_lock(&probe.hip_streams_lock);
    uint64_t *known = map_insert(&probe.hip_streams, stream);
    if (known && (is_new || !*known)) *known = ++probe.hip_streams_made;
    uint64_t number = known ? *known : UINT16_MAX;
    pthread_mutex_unlock(&probe.hip_streams_lock);
    return number;
}

void rocprofpy_hip_stream_made(uint64_t stream) {
    if (capture_start() && stream > PER_THREAD_STREAM) number_of(stream, true);
}

void rocprofpy_hip_call_uses(call_record_t *call, uint64_t stream) {
    if (stream == PER_THREAD_STREAM) return;
    uint64_t number = stream <= LEGACY_STREAM ? 0 : number_of(stream, false);
    if (number < UINT16_MAX) call->stream = number + 1;
}
