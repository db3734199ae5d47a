/* Moves packets from a front queue to its ring when the program rings the doorbell. Nothing waits for room:
 * what does not fit stays in the front queue, which to the program is an ordinary full one. */
#include <sched.h>

#include "attach.h"
#include "probe.h"

void queue_note_needs(Queue *queue) {
    Gpu *gpu = queue->gpu;
    bool needs_host =
        !queue->inactive && (queue->first_closed || queue->sent < queue->recorded || queue->is_polled);
    if (needs_host == queue->needs_host) return;
    __atomic_store_n(&queue->needs_host, needs_host, __ATOMIC_RELAXED);
    __atomic_fetch_add(&gpu->queues_needing_host, needs_host ? 1 : -1, __ATOMIC_RELAXED);
    if (needs_host) completion_thread_hurry(gpu);
}

static bool has_room(Queue *queue, const Batch *batch) {
    uint32_t packets = batch->count + MAX_PACKETS_PER_DISPATCH;
    return packets <= BATCH_PACKETS && queue->sent_launches < queue->ring.most_launches &&
           ring_has_room(&queue->ring, packets);
}

static void free_front_slots(Queue *queue, uint64_t end) {
    for (; queue->sent < end; queue->sent++)
        __atomic_store_n(&front_slot(queue, queue->sent)->header, HSA_PACKET_TYPE_INVALID, __ATOMIC_RELAXED);
    __atomic_store_n(&queue->front->read_dispatch_id, end, __ATOMIC_RELEASE);
}

/* False if nothing can be sent now. */
static bool send_batch(Queue *queue) {
    Batch batch;
    batch.count = 0;
    uint64_t index = queue->sent;
    for (; index < queue->recorded && has_room(queue, &batch); index++) {
        const Packet *packet = front_slot(queue, index);
        Launch *launch = launch_at(queue, index);
        if (queue->replay.launch || is_held_back(queue, packet, launch)) break;
        if (!barriers_rewrite(&batch, queue, packet, index)) rewrite_packet(&batch, queue, packet, launch);
    }
    if (!batch.count) return false;
    ring_write(&queue->ring, batch.packets, batch.count);
    free_front_slots(queue, index);
    queue->held_for = 0;
    queue->gpu->progress++;
    return true;
}

static void ring_doorbell(Queue *queue) {
    hsa_signal_t doorbell = queue->ring.handle->doorbell_signal;
    uint64_t last = queue->ring.written - 1;
    if (!queue->ring.is_intercepted) return hsa.hsa_signal_store_screlease(doorbell, last);
    /* The other profiler's handler runs inside this, and may call back into our hooks. */
    queue->borrowers++;
    pthread_mutex_unlock(&queue->gpu->lock);
    hsa.hsa_signal_store_screlease(doorbell, last);
    pthread_mutex_lock(&queue->gpu->lock);
    queue->borrowers--;
}

void queue_send_own(Queue *queue, const Packet *packets, uint32_t count) {
    ring_write(&queue->ring, packets, count);
    ring_doorbell(queue);
}

void queue_forward(Queue *queue) {
    while (queue->sent < queue->recorded && !queue->inactive && send_batch(queue)) {
        serializer_open_gates(queue->gpu);
        ring_doorbell(queue);
    }
    queue_note_needs(queue);
}

/* For exit handlers that launch, when the exit came from a signal that interrupted us. See capture_finish. */
static void forward_unchanged(Queue *queue) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    while (queue->sent < front_write_index(queue) && is_written(front_slot(queue, queue->sent))) {
        while (!ring_has_room(&queue->ring, 1)) sched_yield();
        uint64_t last = ring_write(&queue->ring, front_slot(queue, queue->sent), 1);
        free_front_slots(queue, queue->sent + 1);
        hsa.hsa_signal_store_screlease(queue->ring.handle->doorbell_signal, last);
    }
    pthread_mutex_unlock(&lock);
}

/* An attachable program spends its life here. False if anything is left for the general way. */
static bool forward_unwatched(Queue *queue) {
    if (queue->gpu->dispatches || queue->oldest || queue->sent != queue->recorded || queue->inactive ||
        (queue->sidings && has_left_work_behind(queue)))
        return false;
    uint64_t end = front_write_index(queue), first = queue->sent;
    uint64_t before_wrap = (first | (queue->front->hsa_queue.size - 1)) + 1;
    uint32_t count = 0;
    for (; first + count < end && first + count < before_wrap && count < BATCH_PACKETS; count++) {
        const Packet *packet = front_slot(queue, first + count);
        if (!is_written(packet) || !ring_has_room(&queue->ring, count + 1)) break;
        note_unwatched(queue, packet);
    }
    if (!count) return false;
    ring_write(&queue->ring, front_slot(queue, first), count);
    free_front_slots(queue, queue->recorded = first + count);
    ring_doorbell(queue);
    return first + count == end;
}

/* False if the signal is not one of our doorbells. */
static bool answer_doorbell(hsa_signal_t signal) {
    Queue *queue = find_queue_of_doorbell(signal);
    if (queue && !probe.active) forward_unchanged(queue);
    if (!queue || !probe.active) return queue;
    pthread_mutex_lock(&queue->gpu->lock);
    if (!probe.is_attachable || !forward_unwatched(queue)) {
        if (!queue->inactive) dispatches_record(queue);
        queue_forward(queue);
        if (queue->replay.awaited < queue->replay.recorded) replay_hold_launcher(queue);
    }
    pthread_mutex_unlock(&queue->gpu->lock);
    return true;
}

static void store_relaxed(hsa_signal_t signal, int64_t value) {
    if (!answer_doorbell(signal)) hsa.hsa_signal_store_relaxed(signal, value);
}

static void store_release(hsa_signal_t signal, int64_t value) {
    if (!answer_doorbell(signal)) hsa.hsa_signal_store_screlease(signal, value);
}

void forwarding_hook(void) {
    HOOK(hsa_signal_store_relaxed, store_relaxed);
    HOOK(hsa_signal_store_screlease, store_release);
}
