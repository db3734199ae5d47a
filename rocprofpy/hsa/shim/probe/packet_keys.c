/* A wave knows its dispatch only as a doorbell and a slot of the hardware's ring. This records which dispatch
 * was put in which slot, and when. The reader matches them, so nothing waits when a slot is used again. */
#include <stdio.h>
#include <string.h>

#include "probe.h"

#define DOORBELLS 1024

/* Numbered, since a process may start the runtime more than once. */
bool gpu_file_open(Stream *stream, const Gpu *gpu, const char *kind, uint32_t record_bytes) {
    static uint32_t opened;
    char name[64];
    snprintf(name, sizeof name, "%s-%u-%u.bin", kind, gpu->id, ++opened);
    return stream_open(stream, probe.settings.config.folder, name, record_bytes);
}

void packet_keys_open(Gpu *gpu) {
    if (!probe.settings.config.records_keys || gpu->sampler.keys.header) return;
    pthread_mutex_lock(&gpu->lock);
    gpu_file_open(&gpu->sampler.keys, gpu, "packet_keys", sizeof(packet_key_record_t));
    pthread_mutex_unlock(&gpu->lock);
}

void packet_keys_close(Gpu *gpu) {
    pthread_mutex_lock(&gpu->lock);
    stream_close(&gpu->sampler.keys);
    pthread_mutex_unlock(&gpu->lock);
}

static void write_record(Gpu *gpu, const hsa_queue_t *hardware, uint64_t index, packet_key_record_t known) {
    uint64_t position;
    packet_key_record_t *record = stream_append(&gpu->sampler.keys, 1, &position);
    if (!record) return;
    /* In place of a value, a doorbell's signal holds the address of its register. */
    uint64_t doorbell = (uint64_t)signal_value(hardware->doorbell_signal) / sizeof(uint64_t) % DOORBELLS;
    known.key = doorbell << 32 | index % hardware->size;
    *record = known;
    __atomic_store_n(&record->sent_at, boot_time(), __ATOMIC_RELEASE);
}

typedef struct {
    Gpu *gpu;
    uint64_t file_opened_at; /* which tells one session's file from the next one's */
    packet_key_record_t record;
} MarkerData;

static void on_marker(void *marker, hsa_queue_t *hardware, uint64_t index) {
    MarkerData data;
    memcpy(&data, ((amd_aql_intercept_marker_t *)marker)->user_data, sizeof data);
    if (!probe.active) return;
    pthread_mutex_lock(&data.gpu->lock);
    const stream_header_t *file = data.gpu->sampler.keys.header;
    if (file && file->opened_at == data.file_opened_at) write_record(data.gpu, hardware, index, data.record);
    pthread_mutex_unlock(&data.gpu->lock);
}

/* Behind another profiler's queue, only the runtime knows which slot a packet gets. */
static void add_marker(Batch *batch, MarkerData data) {
    amd_aql_intercept_marker_t marker = {.format = AMD_AQL_FORMAT_INTERCEPT_MARKER, .callback = on_marker};
    _Static_assert(sizeof data <= sizeof marker.user_data, "a marker has room for it");
    memcpy(marker.user_data, &data, sizeof data);
    memcpy(&batch->packets[batch->count++], &marker, sizeof marker);
}

void packet_keys_note(Batch *batch, Queue *queue, const Launch *launch) {
    Gpu *gpu = queue->gpu;
    const stream_header_t *file = gpu->sampler.keys.header;
    if (!file) return;
    packet_key_record_t record = {0};
    if (launch && launch->record) {
        record.dispatch_id = launch->dispatch_id;
        record.group = launch->set ? launch->set->group->number + 1 : 0;
        pc_sampling_expect_samples(&gpu->sampler);
    }
    if (!queue->ring.is_intercepted)
        write_record(gpu, queue->ring.handle, queue->ring.written + batch->count, record);
    else if (hsa.hsa_amd_queue_get_info) /* an older runtime would pass the marker on to the GPU */
        add_marker(batch, (MarkerData){gpu, file->opened_at, record});
    else SAY_ONCE("another profiler wraps the queues, so counts by line need ROCm 6.2 or later");
}
