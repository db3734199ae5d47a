/* Counters belong to the whole GPU, so a counted dispatch has to run alone. The others may run together.
 *
 * Each dispatch waits at a gate. A queue draws a ticket when its first closed gate could be opened, and on
 * its turn it gets as many opened as it has buffer sets: each turn costs a trip through the host. None is
 * opened behind a packet that may block, since that packet could be waiting for another queue. */
#include "probe.h"

/* A kernel that may wait for others lets this many turns go first. What stands before its partners in their
 * queues can then be counted alone. */
#define TURNS_YIELDED 256

/* Whether its own queue lets it go. Behind an uncounted kernel a counted one would keep the other queues
 * out, and that kernel may be waiting for them. */
static bool is_ready(const Queue *queue, const Launch *launch) {
    if (!launch) return false;
    if (launch->set &&
        (queue->open_counted < queue->open_launches || queue->open_counted >= launch->set->group->set_count))
        return false;
    return signal_value(launch->gate) != GATE_UNREACHED;
}

static bool others_are_in_the_way(const Queue *queue, const Launch *launch) {
    const Gpu *gpu = queue->gpu;
    if (!probe.settings.config.serialize) return false;
    return launch->set ? gpu->open_launches > queue->open_launches : gpu->open_counted > queue->open_counted;
}

static void count_open(Queue *queue, Launch *launch, bool opened) {
    int change = opened ? 1 : -1, counted = launch->set ? change : 0;
    launch->opened = opened;
    queue->open_launches += change;
    queue->open_counted += counted;
    queue->gpu->open_launches += change;
    queue->gpu->open_counted += counted;
    if (!queue->gpu->board) return;
    if (opened) launch->opened_at = monotonic_time();
    sharing_set_busy(queue->gpu, queue->gpu->open_launches);
}

void serializer_open_next(Queue *queue) {
    Launch *launch = queue->first_closed, *next = launch->next;
    while (next && next->sent && !next->gated) next = next->next;
    queue->first_closed = next && next->sent ? next : NULL;
    queue->ticket = 0;
    count_open(queue, launch, true);
    if (!queue->gpu->replay.replayer || !replay_takes_turn(queue->gpu, launch))
        signal_set(launch->gate, GATE_OPEN);
    queue->gpu->stalled_for = 0;
    if (launch->set) queue->gpu->courtesies = 0;
}

void serializer_take_turn(Queue *queue) {
    bool began_with_waiter = may_wait_for_others(queue->gpu, queue->first_closed);
    do serializer_open_next(queue);
    while (is_ready(queue, queue->first_closed) && !others_are_in_the_way(queue, queue->first_closed) &&
           may_wait_for_others(queue->gpu, queue->first_closed) == began_with_waiter);
}

static void draw_ticket(Queue *queue) {
    Gpu *gpu = queue->gpu;
    queue->ticket = ++gpu->tickets + (may_wait_for_others(gpu, queue->first_closed) ? TURNS_YIELDED : 0);
}

/* Returns the queue that has waited longest. */
static Queue *hand_out_tickets(Gpu *gpu) {
    Queue *first = NULL;
    for (Queue *queue = gpu->queues; queue; queue = queue->next) {
        if (!queue->ticket && is_ready(queue, queue->first_closed)) draw_ticket(queue);
        if (queue->ticket && (!first || queue->ticket < first->ticket)) first = queue;
    }
    return first;
}

void serializer_open_gates(Gpu *gpu) {
    for (Queue *first; (first = hand_out_tickets(gpu)); serializer_take_turn(first))
        if (others_are_in_the_way(first, first->first_closed) || !sharing_allows_a_turn(gpu)) return;
    sharing_leave_line(gpu);
}

void serializer_add(Queue *queue, Launch *launch) {
    if (queue->first_closed) return;
    queue->first_closed = launch;
    /* What has finished meanwhile need not keep this one waiting for our thread. */
    for (Queue *any = queue->gpu->queues; any; any = any->next)
        if (any->open_launches) launches_retire(any);
}

/* Of two launches that ran together, the first to be retired finds the other among those that may have
 * started: a queue's finished launches, and the one after them. */
static void mark_overlaps(Queue *queue, Launch *ended) {
    if (queue->gpu->open_launches == queue->open_launches) return;
    ended->overlapped = true;
    for (Queue *other = queue->gpu->queues; other; other = other->next) {
        if (other == queue || !other->open_counted) continue;
        for (Launch *launch = other->oldest; launch && launch->opened; launch = launch->next) {
            launch->overlapped = true;
            if (launch->set && !launch_has_finished(launch)) break;
        }
    }
}

void serializer_remove(Queue *queue, Launch *launch) {
    mark_overlaps(queue, launch);
    count_open(queue, launch, false);
    queue->gpu->stalled_for = 0;
    queue->gpu->progress++;
}

static void add_to_open_gates(Launch *first, int64_t change) {
    for (Launch *launch = first; launch && launch->opened; launch = launch->next)
        signal_add(launch->gate, change);
}

/* Takes back the gates that were opened behind a counted kernel, so that they need not share its fate. */
void serializer_close_behind(Queue *queue, Launch *running) {
    Launch *first = running->next;
    if (!running->set || !first || !first->opened) return;
    add_to_open_gates(first, GATE_CLOSED - GATE_OPEN);
    /* If it has ended just now, the GPU may have passed some of them. */
    if (signal_value(running->timing) <= 0) return add_to_open_gates(first, GATE_OPEN - GATE_CLOSED);
    for (Launch *launch = first; launch && launch->opened; launch = launch->next)
        count_open(queue, launch, false);
    queue->first_closed = first;
    queue->ticket = 0;
}

/* Opens every gate, with no lock, when the process exits and ours cannot be had. */
void serializer_give_up(Gpu *gpu) {
    for (Queue *queue = gpu->queues; queue; queue = queue->next)
        for (Launch *launch = queue->first_closed; launch; launch = launch->next)
            if (launch->sent && launch->gated) signal_add(launch->gate, GATE_OPEN - GATE_CLOSED);
}
