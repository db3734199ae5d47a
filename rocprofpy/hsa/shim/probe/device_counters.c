/* Device-wide counting: counters run all the time, and a queue of our own reads them now and then. */
#include <stdlib.h>

#include "probe.h"

#define QUEUE_SLOTS 64

struct DeviceCounters {
    pthread_mutex_t lock;
    Gpu *gpu;
    CounterGroup *group;
    hsa_queue_t *queue;
    Ring ring;
    hsa_signal_t done;
    uint64_t interval, started_at;
    pthread_t thread;
    pthread_cond_t wakeup;
    bool thread_running, stuck;
};

/* The barrier's fences bring the samples out of the GPU's caches. */
static bool execute(DeviceCounters *counters, hsa_ext_amd_aql_pm4_packet_t commands) {
    if (counters->stuck) return false;
    signal_set(counters->done, 1);
    Packet packets[] = {pm4_packet(commands, FENCED, NO_SIGNAL),
                        barrier_packet(FENCED, NO_SIGNAL, counters->done)};
    hsa.hsa_signal_store_screlease(counters->queue->doorbell_signal, ring_write(&counters->ring, packets, 2));
    for (uint64_t since = monotonic_time(); signal_value(counters->done) > 0; sleep_for(20 * MICROSECOND)) {
        if (monotonic_time() - since < STALL_TIME) continue;
        say("the GPU has not read its counters for %llu s; device-wide counting stops", STALL_TIME / SECOND);
        counters->stuck = true;
        return false;
    }
    return true;
}

static void set_busy(Gpu *gpu, bool busy) {
    pthread_mutex_lock(&gpu->lock);
    sharing_set_busy(gpu, busy);
    pthread_mutex_unlock(&gpu->lock);
}

static bool were_taken_over(DeviceCounters *counters) {
    pthread_mutex_lock(&counters->gpu->lock);
    bool taken = others_used_gpu_since(counters->gpu, counters->started_at);
    pthread_mutex_unlock(&counters->gpu->lock);
    if (!taken) return false;
    say("another process is counting on this GPU; device-wide counting stops");
    set_busy(counters->gpu, false);
    return counters->stuck = true;
}

static bool take_sample(DeviceCounters *counters) {
    const BufferSet *set = counters->group->sets;
    if (!execute(counters, set->packets.read) || were_taken_over(counters)) return false;
    hsa_amd_profiling_dispatch_time_t times = {0};
    hsa.hsa_amd_profiling_get_dispatch_time(counters->gpu->agent, counters->done, &times);
    group_save(counters->group, set, ticks_to_time(times.end));
    return true;
}

static void *sample_regularly(void *data) {
    DeviceCounters *counters = data;
    pthread_mutex_lock(&counters->lock);
    for (uint64_t due = monotonic_time() + counters->interval; counters->thread_running;) {
        condition_wait_until(&counters->wakeup, &counters->lock, due);
        if (!counters->thread_running || monotonic_time() < due) continue;
        take_sample(counters);
        /* Turns that were missed are skipped, not caught up with. */
        due += ((monotonic_time() - due) / counters->interval + 1) * counters->interval;
    }
    pthread_mutex_unlock(&counters->lock);
    return NULL;
}

static void release(DeviceCounters *counters) {
    if (counters->queue) hsa.hsa_queue_destroy(counters->queue);
    if (counters->done.handle) hsa.hsa_signal_destroy(counters->done);
    free(counters);
}

DeviceCounters *device_counters_start(Gpu *gpu, CounterGroup *group) {
    DeviceCounters *counters = malloc(sizeof *counters);
    if (!counters) return NULL;
    *counters = (DeviceCounters){.lock = PTHREAD_MUTEX_INITIALIZER,
                                 .gpu = gpu,
                                 .group = group,
                                 .interval = probe.settings.config.poll_interval};
    if (hsa.hsa_amd_signal_create(1, 0, NULL, HSA_AMD_SIGNAL_AMD_GPU_ONLY, &counters->done) ||
        create_hardware_queue(gpu->agent, QUEUE_SLOTS, HSA_QUEUE_TYPE_MULTI, NULL, NULL, 0, 0,
                              &counters->queue)) {
        say("the runtime gave no queue for device-wide counters; the program runs on without them");
        release(counters);
        return NULL;
    }
    hsa.hsa_amd_queue_set_priority(counters->queue, HSA_AMD_QUEUE_PRIORITY_HIGH);
    counters->ring = ring_open(counters->queue);
    set_busy(gpu, true);
    counters->started_at = monotonic_time();
    execute(counters, group->sets->packets.start);
    take_sample(counters);
    condition_initialize(&counters->wakeup);
    counters->thread_running = counters->interval;
    if (counters->interval && !start_thread(&counters->thread, sample_regularly, counters))
        counters->thread_running = false;
    return counters;
}

bool device_counters_poll(DeviceCounters *counters) {
    pthread_mutex_lock(&counters->lock);
    bool taken = take_sample(counters);
    pthread_mutex_unlock(&counters->lock);
    return taken;
}

/* Takes a last sample. False if the GPU may still be using the group's memory. */
bool device_counters_stop(DeviceCounters *counters) {
    pthread_mutex_lock(&counters->lock);
    bool has_thread = counters->thread_running;
    counters->thread_running = false;
    pthread_cond_signal(&counters->wakeup);
    pthread_mutex_unlock(&counters->lock);
    if (has_thread) pthread_join(counters->thread, NULL);
    bool stopped = take_sample(counters) && execute(counters, counters->group->sets->packets.stop);
    set_busy(counters->gpu, false);
    if (stopped) release(counters);
    return stopped;
}
