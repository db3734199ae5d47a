/* Device-wide counting: counters run all the time, and a queue of our own reads them now and then. */
#include <stdlib.h>
#include <string.h>

#include "probe.h"

#define QUEUE_SLOTS 64
#define FENCED (BARRIER_BIT | SYSTEM_ACQUIRE | SYSTEM_RELEASE)

struct sampler {
    pthread_mutex_t lock;
    gpu_t *gpu;
    group_t *group;
    hsa_queue_t *queue;
    hsa_signal_t done;
    uint64_t interval;
    pthread_t thread;
    pthread_cond_t wakeup;
    bool thread_running, stuck;
};

static void submit(hsa_queue_t *queue, packet_t packet) {
    uint64_t index = hsa.hsa_queue_add_write_index_relaxed(queue, 1);
    packet_t *slot = (packet_t *)queue->base_address + index % queue->size;
    memcpy(slot->words + 1, packet.words + 1, sizeof packet - sizeof *packet.words);
    __atomic_store_n(slot->words, packet.words[0], __ATOMIC_RELEASE);
    hsa.hsa_signal_store_screlease(queue->doorbell_signal, index);
}

/* The barrier's fences bring the samples out of the GPU's caches. */
static bool execute(sampler_t *sampler, hsa_ext_amd_aql_pm4_packet_t commands) {
    if (sampler->stuck) return false;
    signal_set(sampler->done, 1);
    submit(sampler->queue, pm4_packet(commands, FENCED, NO_SIGNAL));
    submit(sampler->queue, barrier_packet(FENCED, NO_SIGNAL, sampler->done));
    for (uint64_t since = monotonic_time(); signal_value(sampler->done) > 0; sleep_for(20 * MICROSECOND)) {
        if (monotonic_time() - since < STALL_TIME) continue;
        say("the GPU has not read its counters for %llu s; device-wide counting stops", STALL_TIME / SECOND);
        sampler->stuck = true;
        return false;
    }
    return true;
}

static bool take_sample(sampler_t *sampler) {
    const buffer_set_t *set = sampler->group->sets;
    if (!execute(sampler, set->packets.read)) return false;
    hsa_amd_profiling_dispatch_time_t times = {0};
    hsa.hsa_amd_profiling_get_dispatch_time(sampler->gpu->agent, sampler->done, &times);
    group_save(sampler->group, set, ticks_to_time(times.end));
    return true;
}

static void *sample_regularly(void *data) {
    sampler_t *sampler = data;
    pthread_mutex_lock(&sampler->lock);
    for (uint64_t due = monotonic_time() + sampler->interval; sampler->thread_running;) {
        condition_wait_until(&sampler->wakeup, &sampler->lock, due);
        if (!sampler->thread_running || monotonic_time() < due) continue;
        take_sample(sampler);
        /* Turns that were missed are skipped, not caught up with. */
        due += ((monotonic_time() - due) / sampler->interval + 1) * sampler->interval;
    }
    pthread_mutex_unlock(&sampler->lock);
    return NULL;
}

static void release(sampler_t *sampler) {
    if (sampler->queue) hsa.hsa_queue_destroy(sampler->queue);
    if (sampler->done.handle) hsa.hsa_signal_destroy(sampler->done);
    free(sampler);
}

sampler_t *sampler_start(gpu_t *gpu, group_t *group) {
    sampler_t *sampler = malloc(sizeof *sampler);
    if (!sampler) return NULL;
    *sampler = (sampler_t){.lock = PTHREAD_MUTEX_INITIALIZER,
                           .gpu = gpu,
                           .group = group,
                           .interval = probe.settings.orders.poll_interval};
    if (hsa.hsa_amd_signal_create(1, 0, NULL, HSA_AMD_SIGNAL_AMD_GPU_ONLY, &sampler->done) ||
        hsa.hsa_queue_create(gpu->agent, QUEUE_SLOTS, HSA_QUEUE_TYPE_MULTI, NULL, NULL, 0, 0,
                             &sampler->queue)) {
        say("the runtime gave no queue for device-wide counters; the program runs on without them");
        release(sampler);
        return NULL;
    }
    hsa.hsa_amd_queue_set_priority(sampler->queue, HSA_AMD_QUEUE_PRIORITY_HIGH);
    hsa.hsa_amd_profiling_set_profiler_enabled(sampler->queue, 1);
    execute(sampler, group->sets->packets.start);
    take_sample(sampler);
    condition_initialize(&sampler->wakeup);
    sampler->thread_running = sampler->interval;
    if (sampler->interval && !start_thread(&sampler->thread, sample_regularly, sampler))
        sampler->thread_running = false;
    return sampler;
}

bool sampler_poll(sampler_t *sampler) {
    pthread_mutex_lock(&sampler->lock);
    bool taken = take_sample(sampler);
    pthread_mutex_unlock(&sampler->lock);
    return taken;
}

/* Takes a last sample. False if the GPU may still be using the group's memory. */
bool sampler_stop(sampler_t *sampler) {
    pthread_mutex_lock(&sampler->lock);
    bool has_thread = sampler->thread_running;
    sampler->thread_running = false;
    pthread_cond_signal(&sampler->wakeup);
    pthread_mutex_unlock(&sampler->lock);
    if (has_thread) pthread_join(sampler->thread, NULL);
    if (!take_sample(sampler) || !execute(sampler, sampler->group->sets->packets.stop)) return false;
    release(sampler);
    return true;
}
