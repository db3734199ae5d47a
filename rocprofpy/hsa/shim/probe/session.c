/* What the Python API calls, on the program's own threads. pyhsa/_session.py declares these. */
#include <stdlib.h>

#include "probe.h"

static stream_t session_dispatches;

bool rocprofpy_enable(const char *controller_address) {
    controller_choose(controller_address);
    return capture_start();
}

bool rocprofpy_is_attached(void) { return probe.active; }

void rocprofpy_collect(bool wanted) { __atomic_store_n(&probe.paused, !wanted, __ATOMIC_RELAXED); }

/* Dispatches that are still in flight keep no hold on the file that they were recorded in. */
static void record_to(stream_t *stream) {
    probe.recording = stream;
    FOR_EACH_GPU (gpu) {
        pthread_mutex_lock(&gpu->lock);
        launches_advance(gpu);
        gpu->dispatches = stream;
        for (queue_t *queue = gpu->queues; queue; queue = queue->next)
            for (launch_t *launch = queue->oldest; launch; launch = launch->next) launch->record = NULL;
        pthread_mutex_unlock(&gpu->lock);
    }
}

/* Leaves collection paused. A GPU that has no queue yet starts its counters with the first. */
bool rocprofpy_begin(void) {
    size_t size;
    orders_t *orders = ask(ASK_ORDERS, 0, NULL, 0, &size);
    bool ready = size == sizeof *orders && stream_open(&session_dispatches, orders->folder, "dispatches.bin",
                                                       sizeof(dispatch_record_t));
    pthread_mutex_lock(&probe.setup_lock);
    if (ready) {
        FOR_EACH_GPU (gpu) pthread_mutex_lock(&gpu->lock);
        probe.settings.orders = *orders;
        FOR_EACH_GPU (gpu) pthread_mutex_unlock(&gpu->lock);
        FOR_EACH_GPU (gpu) {
            kernels_start_afresh(gpu);
            if (gpu->has_had_queue || orders->device_wide) counters_start(gpu);
        }
        record_to(&session_dispatches);
    }
    pthread_mutex_unlock(&probe.setup_lock);
    free(orders);
    return ready;
}

/* Returns how many dispatch ids the session used. */
uint64_t rocprofpy_end(void) {
    pthread_mutex_lock(&probe.setup_lock);
    record_to(NULL);
    FOR_EACH_GPU (gpu) counters_stop(gpu);
    probe.settings.orders.select_kernels = false;
    pthread_mutex_unlock(&probe.setup_lock);
    uint64_t used = session_dispatches.header->reserved_records;
    session_dispatches.header->closed_at = boot_time();
    stream_close(&session_dispatches);
    return used;
}

/* Visits every queue with its GPU's results harvested, and returns how many visits gave true. */
static uint32_t count_queues(bool (*visit)(queue_t *, void *), void *data) {
    uint32_t count = 0;
    pthread_mutex_lock(&probe.setup_lock);
    FOR_EACH_GPU (gpu) {
        pthread_mutex_lock(&gpu->lock);
        launches_advance(gpu);
        for (queue_t *queue = gpu->queues; queue; queue = queue->next)
            count += queue->handle && !queue->inactive && visit(queue, data);
        pthread_mutex_unlock(&gpu->lock);
    }
    pthread_mutex_unlock(&probe.setup_lock);
    return count;
}

static bool set_fence(queue_t *queue, void *unused) {
    (void)unused;
    queue->fence = hsa.hsa_queue_load_write_index_scacquire(queue->handle);
    return true;
}

/* The read index of an intercept queue says how far our handler has come, and not the GPU. */
static bool is_behind_fence(queue_t *queue, void *unused) {
    (void)unused;
    return hsa.hsa_queue_load_read_index_scacquire(queue->handle) < queue->fence ||
           (queue->oldest && queue->oldest->packet_index < queue->fence);
}

void rocprofpy_set_fence(void) { count_queues(set_fence, NULL); }

uint32_t rocprofpy_queues_behind_fence(void) { return count_queues(is_behind_fence, NULL); }

typedef struct {
    queue_report_t *next, *end;
} room_t;

static bool report_queue(queue_t *queue, void *data) {
    room_t *room = data;
    if (room->next < room->end)
        *room->next++ = (queue_report_t){queue->id, queue->gpu->id, queue->ring_size, queue->handle->type};
    return true;
}

/* Returns how many there are, which may be more than there is room for. */
uint32_t rocprofpy_queues(queue_report_t *reports, uint32_t capacity) {
    return count_queues(report_queue, &(room_t){reports, reports + capacity});
}

/* False if no GPU gave a sample. */
bool rocprofpy_poll(void) {
    bool polled = false;
    pthread_mutex_lock(&probe.setup_lock);
    FOR_EACH_GPU (gpu) polled |= gpu->counting.sampler && sampler_poll(gpu->counting.sampler);
    pthread_mutex_unlock(&probe.setup_lock);
    return polled;
}
