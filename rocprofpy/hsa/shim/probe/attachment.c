/* One attachment: a session with a capture of its own, which is begun and ended from outside the program. */
#include <stdlib.h>

#include "attach.h"
#include "probe.h"

#define MOST_WAITS_FOR_APPENDERS 5000

pthread_mutex_t attachment_lock = PTHREAD_MUTEX_INITIALIZER;
static bool is_open;

bool attachment_is_open(void) { return __atomic_load_n(&is_open, __ATOMIC_RELAXED); }

static bool runtime_is_usable(void) { return probe.active && !probe.dispatches.header->closed_at; }

uint32_t attachment_readiness(void) {
    if (!probe.is_attachable) return ATTACH_PROFILED;
    pthread_mutex_lock(&attachment_lock);
    bool is_usable = runtime_is_usable();
    pthread_mutex_unlock(&attachment_lock);
    return is_usable ? ATTACH_READY : ATTACH_NO_RUNTIME;
}

/* No lock can be taken in every call of HSA's, so the threads that use a trace's file are counted. */
void *attachment_append(uint32_t trace, Stream *stream, uint64_t *position) {
    __atomic_fetch_add(&probe.appenders, 1, __ATOMIC_SEQ_CST);
    void *record = is_tracing(trace) ? stream_append(stream, 1, position) : NULL;
    __atomic_fetch_sub(&probe.appenders, 1, __ATOMIC_RELEASE);
    return record;
}

/* Nothing is traced by now. The wait has an end, as a signal handler may have made an appender exit. */
static void close_traces(void) {
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    for (int i = 0; i < MOST_WAITS_FOR_APPENDERS && __atomic_load_n(&probe.appenders, __ATOMIC_ACQUIRE); i++)
        sleep_for(MILLISECOND);
    stream_abandon(&probe.calls);
    stream_abandon(&probe.copies);
    stream_abandon(&probe.allocations);
}

/* Both maps point into the capture's files. */
static void close_capture(void) {
    close_traces();
    pthread_mutex_lock(&probe.setup_lock);
    FOR_EACH_GPU(gpu) {
        pthread_mutex_lock(&gpu->lock);
        map_free(&gpu->kernels);
        map_free(&gpu->code_objects);
        pthread_mutex_unlock(&gpu->lock);
    }
    capture_close_code_streams();
    pthread_mutex_unlock(&probe.setup_lock);
}

static bool open_capture(const settings_t *settings) {
    pthread_mutex_lock(&probe.setup_lock);
    probe.settings.process = settings->process;
    __builtin_memcpy(probe.settings.folder, settings->folder, sizeof settings->folder);
    bool ready = capture_open_code_streams() && agents_introduce_again();
    pthread_mutex_unlock(&probe.setup_lock);
    if (ready) kept_code_record_all();
    return ready;
}

/* Kernels from before were not watched, and would add to the counts of the first that are. */
static void doubt_earlier_work(void) {
    rocprofpy_set_fence();
    pthread_mutex_lock(&probe.setup_lock);
    FOR_EACH_GPU(gpu) {
        pthread_mutex_lock(&gpu->lock);
        gpu->is_crowded = gpu->counting.group_count;
        for (Queue *queue = gpu->queues; queue; queue = queue->next) queue->lacks_barrier = true;
        pthread_mutex_unlock(&gpu->lock);
    }
    pthread_mutex_unlock(&probe.setup_lock);
}

/* Leaves collection paused. */
bool attachment_begin(const char *controller_address) {
    pthread_mutex_lock(&attachment_lock);
    size_t size = 0;
    controller_choose(controller_address);
    settings_t *settings = runtime_is_usable() ? ask(ASK_SETTINGS, 0, NULL, 0, &size) : NULL;
    if (size == sizeof *settings) {
        is_open = open_capture(settings) && session_begin(settings);
        if (is_open) doubt_earlier_work();
        else close_capture();
        if (is_open) triton_look_again();
    }
    bool has_begun = is_open;
    pthread_mutex_unlock(&attachment_lock);
    free(settings);
    return has_begun;
}

/* The earlier work may be waiting for a later packet, so the barrier is a launch that can be overtaken. That
 * takes an arrival before it, which shows when all of that work has started. */
static void send_barrier(Queue *queue) {
    Launch *launch = ring_has_room(&queue->ring, 2) ? launch_add_barrier(queue) : NULL;
    if (!launch || !launch_take_signals(queue, launch, true)) return;
    launch->is_barrier = queue->follows_ungated = true;
    queue->lacks_barrier = queue->may_be_blocked = false;
    queue->overtakable = launch;
    queue->gpu->barriers_ahead++;
    signal_set(launch->gate, GATE_UNREACHED);
    Packet packets[] = {barrier_packet(0, NO_SIGNAL, launch->gate),
                        barrier_packet(BARRIER_BIT, NO_SIGNAL, launch->timing)};
    queue_send_own(queue, packets, 2);
}

/* Sends a barrier after each queue's earlier work. Returns whether all have been sent and passed. */
static bool earlier_work_has_ended(Gpu *gpu) {
    bool all_are_sent = true;
    for (Queue *queue = gpu->queues; queue; queue = queue->next) {
        if (queue->inactive) continue;
        if (queue->lacks_barrier && queue->sent >= queue->fence) send_barrier(queue);
        all_are_sent &= !queue->lacks_barrier && !has_left_work_behind(queue);
    }
    return all_are_sent && !gpu->barriers_ahead;
}

static uint64_t count_crowded(Gpu *gpu) {
    gpu->is_crowded = gpu->is_crowded && !earlier_work_has_ended(gpu);
    return gpu->is_crowded;
}

static uint64_t count_unfinished(Gpu *gpu) {
    uint64_t count = 0;
    for (const Queue *queue = gpu->queues; queue; queue = queue->next) {
        /* A packet that was reserved while we collected is recorded whenever its doorbell comes. */
        if (!queue->inactive && queue->recorded < queue->fence) count += queue->fence - queue->recorded;
        for (const Launch *launch = queue->oldest; launch; launch = launch->next) count += !!launch->record;
    }
    return count + copies_are_behind_fence(gpu);
}

static uint64_t sum_over_gpus(uint64_t (*count)(Gpu *)) {
    uint64_t sum = 0;
    pthread_mutex_lock(&attachment_lock);
    for (uint32_t i = 0; is_open && i < probe.gpu_count; i++) {
        Gpu *gpu = &probe.gpus[i];
        pthread_mutex_lock(&gpu->lock);
        launches_advance(gpu);
        sum += count(gpu);
        pthread_mutex_unlock(&gpu->lock);
    }
    pthread_mutex_unlock(&attachment_lock);
    return sum;
}

bool attachment_is_crowded(void) { return sum_over_gpus(count_crowded); }

uint64_t attachment_unfinished(void) { return sum_over_gpus(count_unfinished); }

void attachment_collect(bool wanted) {
    pthread_mutex_lock(&attachment_lock);
    rocprofpy_collect(wanted && is_open);
    if (!wanted && is_open) rocprofpy_set_fence();
    pthread_mutex_unlock(&attachment_lock);
}

static void end(void) {
    if (!is_open || !probe.active) return;
    is_open = false;
    rocprofpy_end();
    close_capture();
}

void attachment_end(void) {
    pthread_mutex_lock(&attachment_lock);
    end();
    pthread_mutex_unlock(&attachment_lock);
}

/* The time of closing keeps the next attachment out. */
void attachment_finish(void) {
    if (!probe.is_attachable || !lock_is_obtainable(&attachment_lock)) return;
    pthread_mutex_lock(&attachment_lock);
    end();
    probe.dispatches.header->closed_at = boot_time();
    pthread_mutex_unlock(&attachment_lock);
}

void attachment_disown_in_child(void) {
    attachment_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    is_open = false;
}
