/* Lets one queue at a time have the GPU, first ready, first served.
 *
 * Each dispatch waits at a gate. A queue is ready when the hardware has reached its first closed gate, and
 * it then draws a ticket. The owner may have further gates opened ahead of time while nobody else is in
 * line, but none behind a packet that may block: that packet could be waiting for another queue. */
#include "probe.h"

/* Threads that wait read this without the lock. */
static void count_closed_gates(gpu_t *gpu, int change) {
    __atomic_store_n(&gpu->closed_gates, gpu->closed_gates + change, __ATOMIC_RELAXED);
}

static bool can_open(const launch_t *launch) {
    return launch && !(launch->set && launch->set->busy) && signal_value(launch->gate) != GATE_UNREACHED;
}

static void open_what_can_be(queue_t *queue) {
    for (launch_t *launch; can_open(launch = queue->first_closed);) {
        queue->first_closed = launch->next_closed;
        queue->open_launches++;
        count_closed_gates(queue->gpu, -1);
        launch->opened = true;
        if (launch->set) launch->set->busy = true;
        signal_set(launch->gate, GATE_OPEN);
        if (queue->gpu->queues_in_line) return;
    }
}

static void leave_line(queue_t *queue) {
    queue->gpu->queues_in_line -= queue->ticket != 0;
    queue->ticket = 0;
}

/* Returns the queue that has waited longest. */
static queue_t *hand_out_tickets(gpu_t *gpu) {
    queue_t *first = NULL;
    for (queue_t *queue = gpu->queues; queue; queue = queue->next) {
        if (!queue->ticket && !queue->open_launches && queue->first_closed &&
            signal_value(queue->first_closed->gate) != GATE_UNREACHED) {
            queue->ticket = ++gpu->tickets;
            gpu->queues_in_line++;
        }
        if (queue->ticket && (!first || queue->ticket < first->ticket)) first = queue;
    }
    return first;
}

void serializer_open_gates(gpu_t *gpu) {
    if (!gpu->closed_gates) return;
    if (!probe.settings.orders.serialize) {
        /* Gates then only keep a buffer set from being used twice at once. */
        for (queue_t *queue = gpu->queues; queue; queue = queue->next) open_what_can_be(queue);
        return;
    }
    queue_t *first = hand_out_tickets(gpu);
    if (first && !gpu->owner) {
        leave_line(first);
        gpu->owner = first;
        open_what_can_be(first);
    } else if (!first && gpu->owner) {
        open_what_can_be(gpu->owner);
    }
}

void serializer_add(queue_t *queue, launch_t *launch) {
    gpu_t *gpu = queue->gpu;
    *(queue->first_closed ? &queue->last_closed->next_closed : &queue->first_closed) = launch;
    queue->last_closed = launch;
    count_closed_gates(gpu, 1);
    if (gpu->owner && gpu->owner != queue) launches_retire(gpu->owner);
    serializer_open_gates(gpu);
    if (gpu->closed_gates) harvester_hurry(gpu);
}

/* A launch leaves while still closed only when its queue is abandoned, oldest first. */
void serializer_remove(queue_t *queue, launch_t *launch) {
    gpu_t *gpu = queue->gpu;
    if (launch->set) launch->set->users--;
    if (!launch->opened) {
        queue->first_closed = launch->next_closed;
        count_closed_gates(gpu, -1);
        leave_line(queue);
        return;
    }
    if (launch->set) launch->set->busy = false;
    if (!--queue->open_launches && gpu->owner == queue) gpu->owner = NULL;
    gpu->progress++;
}
