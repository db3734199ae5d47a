/* What the Python API calls, on the program's own threads. pyhsa/_session.py declares these. */
#include <stdlib.h>

#include "probe.h"

static Stream session_dispatches;
static settings_t between_sessions;

bool rocprofpy_enable(const char *controller_address) {
    controller_choose(controller_address);
    return capture_start();
}

bool rocprofpy_is_attached(void) { return probe.active; }

void rocprofpy_collect(bool wanted) { __atomic_store_n(&probe.paused, !wanted, __ATOMIC_RELAXED); }

/* Dispatches that are still in flight keep no hold on the file that they were recorded in. */
static void record_to(Stream *stream) {
    probe.recording = stream;
    FOR_EACH_GPU(gpu) {
        pthread_mutex_lock(&gpu->lock);
        launches_advance(gpu);
        gpu->dispatches = stream;
        for (Queue *queue = gpu->queues; queue; queue = queue->next)
            for (Launch *launch = queue->oldest; launch; launch = launch->next) launch->record = NULL;
        pthread_mutex_unlock(&gpu->lock);
    }
}

static void adopt(const settings_t *settings) {
    FOR_EACH_GPU(gpu) pthread_mutex_lock(&gpu->lock);
    probe.settings = *settings;
    FOR_EACH_GPU(gpu) pthread_mutex_unlock(&gpu->lock);
}

/* A GPU that has no queue yet starts its counters with the first. */
bool session_begin(const settings_t *settings) {
    bool ready =
        capture_open_traces(settings->traces) && stream_open(&session_dispatches, settings->config.folder,
                                                             "dispatches.bin", sizeof(dispatch_record_t));
    pthread_mutex_lock(&probe.setup_lock);
    if (ready) {
        between_sessions = probe.settings;
        between_sessions.config = settings->config; /* which dispatches that are still in flight go by */
        probe.loaded_at = boot_time();
        adopt(settings);
        range_selection_start_afresh();
        if (probe.active) traces_hook();
        FOR_EACH_GPU(gpu) {
            kernels_start_afresh(gpu);
            if (gpu->has_had_queue || settings->config.device_wide) counters_start(gpu);
        }
        if (settings->config.launch_stacks) stacks_start(settings->config.folder);
        record_to(&session_dispatches);
    }
    pthread_mutex_unlock(&probe.setup_lock);
    return ready;
}

bool rocprofpy_begin(settings_t *settings) { return session_begin(settings); }

/* Returns how many dispatch ids the session used. */
uint64_t rocprofpy_end(void) {
    pthread_mutex_lock(&probe.setup_lock);
    record_to(NULL);
    stacks_stop();
    FOR_EACH_GPU(gpu) counters_stop(gpu);
    rocprofpy_collect(false);
    between_sessions.config.select_kernels = 0;
    adopt(&between_sessions);
    pthread_mutex_unlock(&probe.setup_lock);
    uint64_t used = session_dispatches.header->reserved_records;
    session_dispatches.header->closed_at = boot_time();
    stream_close(&session_dispatches);
    return used;
}

/* Visits every queue with its GPU's finished launches retired, and returns how many visits gave true. */
static uint32_t count_queues(bool (*visit)(Queue *, void *), void *data) {
    uint32_t count = 0;
    pthread_mutex_lock(&probe.setup_lock);
    FOR_EACH_GPU(gpu) {
        pthread_mutex_lock(&gpu->lock);
        launches_advance(gpu);
        for (Queue *queue = gpu->queues; queue; queue = queue->next)
            count += !queue->inactive && visit(queue, data);
        pthread_mutex_unlock(&gpu->lock);
    }
    pthread_mutex_unlock(&probe.setup_lock);
    return count;
}

static bool set_fence(Queue *queue, void *unused) {
    (void)unused;
    queue->fence = front_write_index(queue);
    copies_set_fence(queue->gpu);
    return true;
}

static bool is_behind_fence(Queue *queue, void *unused) {
    (void)unused;
    return queue->sent < queue->fence || has_left_work_behind(queue) || copies_are_behind_fence(queue->gpu) ||
           (queue->oldest && queue->oldest->packet_index < queue->fence);
}

void rocprofpy_set_fence(void) { count_queues(set_fence, NULL); }

uint32_t rocprofpy_queues_behind_fence(void) { return count_queues(is_behind_fence, NULL); }

typedef struct {
    queue_report_t *next, *end;
} ReportRoom;

static bool report_queue(Queue *queue, void *data) {
    ReportRoom *room = data;
    const hsa_queue_t *front = &queue->front->hsa_queue;
    if (room->next < room->end)
        *room->next++ = (queue_report_t){queue->id, queue->gpu->id, front->size, front->type};
    return true;
}

/* Returns how many there are, which may be more than there is room for. */
uint32_t rocprofpy_queues(queue_report_t *reports, uint32_t capacity) {
    return count_queues(report_queue, &(ReportRoom){reports, reports + capacity});
}

/* False if no GPU gave a sample. */
bool rocprofpy_poll(void) {
    bool polled = false;
    pthread_mutex_lock(&probe.setup_lock);
    FOR_EACH_GPU(gpu) polled |= gpu->counting.device_wide && device_counters_poll(gpu->counting.device_wide);
    pthread_mutex_unlock(&probe.setup_lock);
    return polled;
}
