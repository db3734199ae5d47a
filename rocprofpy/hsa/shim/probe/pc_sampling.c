/* Runs a GPU's PC sampling through ROCr, and moves the samples into the capture as they are. */
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>

#include "probe.h"

#define BUFFER_BYTES (8u << 20) /* the GPU fills one half while the other is emptied */
/* ROCr delivers only full buffers by itself, and a program that is killed loses what it still holds. */
#define FLUSH_PERIOD (10 * MILLISECOND)
/* The flush that is under way may have come too early for a dispatch's last samples. */
#define FLUSHES_TO_BE_SURE 2

static const PcSamplingExtTable *api;

void pc_sampling_attach(const HsaApiTable *root) {
    bool is_there = root->version.minor_id > PC_SAMPLING_TABLE_OFFSET && api_slot(FUNCTION_OF_ROCM_7);
    api = is_there ? *(const PcSamplingExtTable **)((const char *)root + PC_SAMPLING_TABLE_OFFSET) : NULL;
}

void pc_sampling_expect_samples(PcSampler *sampler) {
    __atomic_store_n(&sampler->flushes_to_keep, FLUSHES_TO_BE_SURE, __ATOMIC_RELAXED);
}

static void append(Stream *stream, const char *records, size_t bytes) {
    size_t record_bytes = stream->header->record_bytes, most = LONGEST_APPEND / record_bytes;
    for (size_t left = bytes / record_bytes, count; left; left -= count, records += count * record_bytes) {
        uint64_t position;
        count = left < most ? left : most;
        void *room = stream_append(stream, count, &position);
        if (room) memcpy(room, records, count * record_bytes);
    }
}

/* Sampling goes on through a pause, since ROCr's own thread does not survive a stop and a start. */
static void receive(void *data, size_t bytes, size_t lost, uint32_t (*copy)(void *, size_t, void *),
                    void *handle) {
    PcSampler *sampler = data;
    if (!collecting() && !__atomic_load_n(&sampler->flushes_to_keep, __ATOMIC_RELAXED)) return;
    if (bytes <= BUFFER_BYTES && !copy(handle, bytes, sampler->delivery))
        append(&sampler->samples, sampler->delivery, bytes);
    else lost += bytes / sizeof(pc_sample_record_t);
    if (lost) append(&sampler->losses, (const char *)&lost, sizeof lost);
}

static void flush(Gpu *gpu) {
    PcSampler *sampler = &gpu->sampler;
    if (__atomic_load_n(&gpu->in_flight, __ATOMIC_RELAXED)) pc_sampling_expect_samples(sampler);
    api->hsa_ven_amd_pcs_flush_fn(sampler->session);
    if (__atomic_load_n(&sampler->flushes_to_keep, __ATOMIC_RELAXED))
        __atomic_fetch_sub(&sampler->flushes_to_keep, 1, __ATOMIC_RELAXED);
    __atomic_fetch_add(&sampler->flushes, 1, __ATOMIC_RELEASE);
}

static void *flush_regularly(void *data) {
    Gpu *gpu = data;
    prctl(PR_SET_NAME, "rocprofpy-pcs");
    while (__atomic_load_n(&gpu->sampler.thread_running, __ATOMIC_ACQUIRE)) {
        struct timespec now;
        clock_gettime(CLOCK_REALTIME, &now);
        uint64_t due = now.tv_sec * SECOND + now.tv_nsec + FLUSH_PERIOD;
        sem_timedwait(&gpu->sampler.wakeup, &(struct timespec){due / SECOND, due % SECOND});
        flush(gpu);
    }
    return NULL;
}

void pc_sampling_flush_by(Gpu *gpu, uint64_t deadline) {
    PcSampler *sampler = &gpu->sampler;
    if (!__atomic_load_n(&sampler->thread_running, __ATOMIC_ACQUIRE)) return;
    uint64_t wanted = __atomic_load_n(&sampler->flushes, __ATOMIC_ACQUIRE) + FLUSHES_TO_BE_SURE;
    for (int i = 0; i < FLUSHES_TO_BE_SURE; i++) sem_post(&sampler->wakeup);
    while (__atomic_load_n(&sampler->flushes, __ATOMIC_ACQUIRE) < wanted && monotonic_time() < deadline)
        sleep_for(100 * MICROSECOND);
}

static bool open_files(Gpu *gpu) {
    return gpu_file_open(&gpu->sampler.losses, gpu, "pc_losses", sizeof(uint64_t)) &&
           gpu_file_open(&gpu->sampler.samples, gpu, "pc_samples", sizeof(pc_sample_record_t));
}

static uint32_t ignore_configuration(void *configuration, void *data) {
    (void)configuration, (void)data;
    return HSA_STATUS_SUCCESS;
}

static sampling_failure_t begin(Gpu *gpu, const pc_sampling_config_t *config) {
    PcSampler *sampler = &gpu->sampler;
    if (!api) return (sampling_failure_t){SAMPLING_RUNTIME_IS_OLD, 0};
    /* Only this call checks that the driver will do. Without it, creating a session can abort. */
    uint32_t status = api->hsa_ven_amd_pcs_iterate_configuration_fn(gpu->agent, ignore_configuration, NULL);
    if (status) return (sampling_failure_t){SAMPLING_IS_NOT_OFFERED, status};
    if (!open_files(gpu) || !(sampler->delivery = malloc(BUFFER_BYTES)))
        return (sampling_failure_t){SAMPLING_HAS_NO_ROOM, 0};
    status = api->hsa_ven_amd_pcs_create_fn(gpu->agent, config->method, config->units, config->interval, 0,
                                            BUFFER_BYTES, receive, sampler, &sampler->session);
    if (status) return (sampling_failure_t){SAMPLING_WAS_REFUSED, status};
    /* ROCr keeps the half that an earlier session was at, and would wait for ever on the wrong one. A flush
     * tells the GPU which it is. */
    api->hsa_ven_amd_pcs_flush_fn(sampler->session);
    if (!(status = api->hsa_ven_amd_pcs_start_fn(sampler->session))) return (sampling_failure_t){0};
    api->hsa_ven_amd_pcs_destroy_fn(sampler->session);
    return (sampling_failure_t){SAMPLING_WAS_REFUSED, status};
}

static void forget_session(PcSampler *sampler) {
    free(sampler->delivery);
    sampler->delivery = NULL;
    stream_close(&sampler->samples);
    stream_close(&sampler->losses);
    sampler->session.handle = 0;
}

void pc_sampling_start(Gpu *gpu) {
    const pc_sampling_config_t *config = &probe.settings.config.pc_sampling;
    PcSampler *sampler = &gpu->sampler;
    if (!config->on_agent[gpu->id] || sampler->session.handle) return;
    sampling_failure_t failure = begin(gpu, config);
    if (failure.step) {
        forget_session(sampler);
        free(ask(TELL_SAMPLING_FAILED, gpu->id, &failure, sizeof failure, &(size_t){0}));
        return;
    }
    sem_init(&sampler->wakeup, 0, 0);
    __atomic_store_n(&sampler->thread_running, true, __ATOMIC_RELEASE);
    if (!start_thread(&sampler->thread, flush_regularly, gpu)) sampler->thread_running = false;
}

void pc_sampling_stop(Gpu *gpu) {
    PcSampler *sampler = &gpu->sampler;
    if (!sampler->session.handle) return;
    if (__atomic_exchange_n(&sampler->thread_running, false, __ATOMIC_ACQ_REL)) {
        sem_post(&sampler->wakeup);
        pthread_join(sampler->thread, NULL);
    }
    api->hsa_ven_amd_pcs_stop_fn(sampler->session);
    flush(gpu);
    api->hsa_ven_amd_pcs_destroy_fn(sampler->session);
    forget_session(sampler);
}
