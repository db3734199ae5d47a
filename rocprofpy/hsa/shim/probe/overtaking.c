/* Kernels of one queue that wait for each other.
 *
 * A packet without the barrier bit may start while earlier kernels run, but not past the barriers that we put
 * around those. Once in the ring it could never be freed, so it is held back until they have ended. If they
 * stall, they are left behind with their ring, and the queue goes on in another. */
#include <stdlib.h>

#include "probe.h"

#define CU_MASK_BITS 1024

static bool is_idle(Queue *siding) { return !siding->oldest && ring_is_empty(&siding->ring); }

bool has_left_work_behind(const Queue *queue) {
    for (Queue *siding = queue->sidings; siding; siding = siding->next_siding)
        if (!is_idle(siding)) return true;
    return false;
}

static bool waits_for(const Packet *packet, hsa_signal_t signal) {
    for (int i = 0; signal.handle && PACKET_TYPE(packet->header) == HSA_PACKET_TYPE_BARRIER_AND && i < 5; i++)
        if (packet->barrier.dep_signal[i].handle == signal.handle) return true;
    return false;
}

bool is_held_back(const Queue *queue, const Packet *packet, const Launch *launch) {
    if (packet->header & BARRIER_BIT) return has_left_work_behind(queue);
    const Launch *last = queue->overtakable;
    if (!last || queue == queue->gpu->cooperative || waits_for(packet, last->application_signal))
        return false;
    return last->set || last->is_barrier || last->application_signal.handle || (launch && launch->set);
}

/* Whether the hardware has started all that it was sent. Only then could the held packet have started too. */
static bool is_all_running(const Queue *queue) {
    if (!queue->overtakable || queue->first_closed) return false;
    for (const Launch *launch = queue->oldest; launch && launch->sent; launch = launch->next)
        if ((launch != queue->oldest && launch->waits_for_earlier) ||
            (launch->gate.handle && signal_value(launch->gate) == GATE_UNREACHED))
            return false;
    return true;
}

bool may_overtake(const Queue *queue) {
    if (queue->inactive || queue->sent == queue->recorded) return false;
    const Packet *packet = front_slot(queue, queue->sent);
    return !(packet->header & BARRIER_BIT) && is_held_back(queue, packet, launch_at(queue, queue->sent)) &&
           is_all_running(queue);
}

/* Lets go of the GPU's lock meanwhile. Null if the runtime has no more queues to give. */
static Queue *add_siding(Queue *queue) {
    Gpu *gpu = queue->gpu;
    hsa_queue_t *like = queue->ring.handle, *made = NULL;
    uint32_t mask[CU_MASK_BITS / 32];
    queue->borrowers++;
    pthread_mutex_unlock(&gpu->lock);
    Queue *siding = calloc(1, sizeof *siding);
    if (siding && !create_hardware_queue(gpu->agent, like->size, like->type,
                                         queue->on_error ? queue_report_error : NULL, queue, 0, 0, &made)) {
        if (!hsa.hsa_amd_queue_cu_get_mask(like, CU_MASK_BITS, mask))
            hsa.hsa_amd_queue_cu_set_mask(made, CU_MASK_BITS, mask);
        scratch_note_queue(made, queue);
        *siding = (Queue){.gpu = gpu, .ring = ring_open(made), .inactive = true};
    }
    pthread_mutex_lock(&gpu->lock);
    queue->borrowers--;
    if (!made) {
        free(siding);
        return NULL;
    }
    siding->next_siding = queue->sidings;
    siding->next = queue->next;
    return queue->sidings = queue->next = siding;
}

static void leave_behind(Queue *queue, Queue *siding) {
    Ring fresh = siding->ring;
    siding->ring = queue->ring;
    queue->ring = fresh;
    siding->oldest = siding->newest = queue->oldest;
    while (siding->newest->next != queue->first_unsent) siding->newest = siding->newest->next;
    siding->newest->next = NULL;
    queue->oldest = queue->first_unsent;
    queue->overtakable = NULL;
    siding->sent_launches = queue->sent_launches;
    siding->open_launches = queue->open_launches;
    siding->open_counted = queue->open_counted;
    queue->sent_launches = queue->open_launches = queue->open_counted = 0;
}

/* Lets go of the GPU's lock for moments. */
void overtake(Queue *queue) {
    /* A replay has yet to write to this ring. The next try comes soon. */
    if (queue->replay.launch) return replay_interrupt(queue->gpu);
    Queue *siding = queue->sidings;
    while (siding && !is_idle(siding)) siding = siding->next_siding;
    siding = siding ?: add_siding(queue);
    if (!siding || queue->replay.launch || !may_overtake(queue)) return;
    leave_behind(queue, siding);
    queue_forward(queue);
}
