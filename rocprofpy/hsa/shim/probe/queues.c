/* The lives of the program's GPU queues. Each is made through the table's earlier entry, so that another
 * profiler still gets to wrap it, and the program is given a front queue in its place. */
#include <sched.h>
#include <stdlib.h>

#include "probe.h"

static uint32_t queues_made;

/* The runtime names the hardware's queue, which the program does not know. */
void queue_report_error(uint32_t status, hsa_queue_t *source, void *data) {
    const Queue *queue = data;
    queue->on_error(status, queue->front ? &queue->front->hsa_queue : source, queue->error_data);
}

/* One at a time: ROCr 7.2 adds each queue to a list with no lock, and corrupts the heap if two calls meet. */
uint32_t create_hardware_queue(hsa_agent_t agent, uint32_t size, uint32_t type, QueueErrorCallback on_error,
                               void *data, uint32_t private_size, uint32_t group_size, hsa_queue_t **made) {
    pthread_mutex_lock(&probe.queue_creation_lock);
    uint32_t status = hsa.hsa_queue_create(agent, size, type, on_error, data, private_size, group_size, made);
    pthread_mutex_unlock(&probe.queue_creation_lock);
    return status;
}

static Queue *allocate_queue(Gpu *gpu, QueueErrorCallback on_error, void *error_data) {
    Queue *queue = gpu ? malloc(sizeof *queue) : NULL;
    if (queue) *queue = (Queue){.gpu = gpu, .users = 1, .on_error = on_error, .error_data = error_data};
    return queue;
}

/* The first queue on a GPU sets up its counters and its thread. */
static bool prepare_gpu(Gpu *gpu) {
    if (probe.recording && !gpu->has_had_queue && !gpu->counting.groups) counters_start(gpu);
    gpu->has_had_queue = true;
    return completion_thread_start(gpu);
}

/* Returns the queue for the program to use. If that is `hardware`, `queue` lives on for its callback. */
static hsa_queue_t *adopt(Queue *queue, hsa_queue_t *hardware) {
    Gpu *gpu = queue->gpu;
    /* All of a GPU's cooperative queues are one queue, so they have one front. */
    if (hardware->type == HSA_QUEUE_TYPE_COOPERATIVE && gpu->cooperative) {
        free(queue);
        hsa.hsa_queue_destroy(hardware);
        gpu->cooperative->users++;
        return &gpu->cooperative->front->hsa_queue;
    }
    queue->submitters = calloc(2 * hardware->size, sizeof *queue->submitters);
    queue->front = queue->submitters && prepare_gpu(gpu) ? front_create(hardware) : NULL;
    if (!queue->front || !queue_index_add(queue)) {
        SAY_ONCE("out of memory for a queue; its kernels are missing from the results");
        queue->front = NULL;
        return hardware;
    }
    queue->id = ++queues_made;
    queue->ring = ring_open(hardware);
    scratch_note_queue(hardware, queue);
    if (hardware->type == HSA_QUEUE_TYPE_COOPERATIVE) gpu->cooperative = queue;
    pthread_mutex_lock(&gpu->lock);
    queue->next = gpu->queues;
    gpu->queues = queue;
    pthread_mutex_unlock(&gpu->lock);
    return &queue->front->hsa_queue;
}

/* Puts a front before the queue that the runtime has just made, if it made one. */
static uint32_t finish_creation(uint32_t status, Queue *queue, hsa_queue_t **made) {
    if (status) {
        free(queue);
        return status;
    }
    pthread_mutex_lock(&probe.setup_lock);
    *made = adopt(queue, *made);
    pthread_mutex_unlock(&probe.setup_lock);
    return status;
}

static uint32_t create_queue(hsa_agent_t agent, uint32_t size, uint32_t type, QueueErrorCallback on_error,
                             void *data, uint32_t private_size, uint32_t group_size, hsa_queue_t **made) {
    Queue *queue = allocate_queue(find_gpu(agent), on_error, data);
    if (!queue)
        return create_hardware_queue(agent, size, type, on_error, data, private_size, group_size, made);
    uint32_t status = create_hardware_queue(agent, size, type, on_error ? queue_report_error : NULL, queue,
                                            private_size, group_size, made);
    return finish_creation(status, queue, made);
}

static uint32_t create_described_queue(hsa_agent_t agent, hsa_amd_queue_create_desc_t *wanted) {
    Gpu *gpu = wanted->engine_type == HSA_AMD_QUEUE_ENGINE_COMPUTE ? find_gpu(agent) : NULL;
    Queue *queue = allocate_queue(gpu, wanted->callback, wanted->callback_data);
    if (!queue) return hsa.hsa_amd_queue_create(agent, wanted, 1);
    hsa_amd_queue_create_desc_t ours = *wanted;
    ours.callback = wanted->callback ? queue_report_error : NULL;
    ours.callback_data = queue;
    uint32_t status = finish_creation(hsa.hsa_amd_queue_create(agent, &ours, 1), queue, &ours.queue);
    wanted->queue = ours.queue;
    return status;
}

/* Each queue that can be made is made, and the first failure is returned. */
static uint32_t create_described_queues(hsa_agent_t agent, hsa_amd_queue_create_desc_t *wanted,
                                        uint32_t count) {
    if (!wanted || !count) return hsa.hsa_amd_queue_create(agent, wanted, count);
    if (wanted->version != HSA_AMD_QUEUE_CREATE_DESC_VERSION) {
        SAY_ONCE(
            "this runtime describes queues in a newer way; their kernels are missing. Upgrade rocprofpy");
        return hsa.hsa_amd_queue_create(agent, wanted, count);
    }
    uint32_t first_failure = HSA_STATUS_SUCCESS;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t status = create_described_queue(agent, &wanted[i]);
        first_failure = first_failure ?: status;
    }
    return first_failure;
}

static uint32_t acquire_pooled_queue(hsa_agent_t agent, uint32_t type, uint32_t priority,
                                     QueueErrorCallback on_error, void *data, uint64_t flags,
                                     hsa_queue_t **made) {
    SAY_ONCE(
        "the program takes queues from the runtime's pool; their kernels are missing. Upgrade rocprofpy");
    return hsa.hsa_amd_counted_queue_acquire(agent, type, priority, on_error, data, flags, made);
}

static void unlink_queue(Queue *queue) {
    Queue **link = &queue->gpu->queues;
    while (*link != queue) link = &(*link)->next;
    *link = queue->next;
}

/* Wants the setup lock held. */
void queue_forget(Queue *queue) {
    pthread_mutex_lock(&queue->gpu->lock);
    unlink_queue(queue);
    for (Queue *siding; (siding = queue->sidings); free(siding)) {
        queue->sidings = siding->next_siding;
        unlink_queue(siding);
    }
    pthread_mutex_unlock(&queue->gpu->lock);
    queue_index_remove(queue);
    free(queue->submitters);
    free(queue);
}

/* Work that a stopped queue leaves behind must not keep the GPU from the other queues. */
static uint32_t stop_queue(Queue *queue, uint32_t (*stop)(hsa_queue_t *)) {
    Gpu *gpu = queue->gpu;
    launches_drain(gpu, queue);
    pthread_mutex_lock(&gpu->lock);
    queue->inactive = true;
    /* Not for ever: the borrower may be this thread, which a signal handler has made exit. */
    for (uint64_t since = monotonic_time(); queue->borrowers && monotonic_time() - since < STALL_TIME;) {
        pthread_mutex_unlock(&gpu->lock);
        sched_yield();
        pthread_mutex_lock(&gpu->lock);
    }
    pthread_mutex_unlock(&gpu->lock);
    for (Queue *siding = queue->sidings; siding; siding = siding->next_siding) stop(siding->ring.handle);
    uint32_t status = stop(queue->ring.handle);
    pthread_mutex_lock(&gpu->lock);
    for (Queue *siding = queue->sidings; siding; siding = siding->next_siding) launches_abandon(siding);
    launches_abandon(queue);
    pthread_mutex_unlock(&gpu->lock);
    return status;
}

static bool drop_user(Queue *queue) {
    pthread_mutex_lock(&probe.setup_lock);
    bool was_last = !--queue->users;
    if (was_last && queue->gpu->cooperative == queue) queue->gpu->cooperative = NULL;
    pthread_mutex_unlock(&probe.setup_lock);
    return was_last;
}

static uint32_t destroy_queue(hsa_queue_t *handle) {
    Queue *queue = find_queue(handle);
    if (!queue || !probe.active) return hsa.hsa_queue_destroy(queue ? queue->ring.handle : handle);
    if (!drop_user(queue)) return HSA_STATUS_SUCCESS;
    uint32_t status = stop_queue(queue, hsa.hsa_queue_destroy);
    amd_queue_t *front = queue->front;
    pthread_mutex_lock(&probe.setup_lock);
    queue_forget(queue);
    pthread_mutex_unlock(&probe.setup_lock);
    front_destroy(front);
    return status;
}

static uint32_t inactivate_queue(hsa_queue_t *handle) {
    Queue *queue = find_queue(handle);
    if (!queue || !probe.active) return hsa.hsa_queue_inactivate(queue ? queue->ring.handle : handle);
    return stop_queue(queue, hsa.hsa_queue_inactivate);
}

void queues_hook(void) {
    HOOK(hsa_queue_create, create_queue);
    HOOK(hsa_amd_queue_create, create_described_queues);
    HOOK(hsa_amd_counted_queue_acquire, acquire_pooled_queue);
    HOOK(hsa_queue_destroy, destroy_queue);
    HOOK(hsa_queue_inactivate, inactivate_queue);
}
