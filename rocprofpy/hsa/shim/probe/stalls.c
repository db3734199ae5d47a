/* Kernels that wait for each other. One that keeps the GPU too long while others are in line may be waiting
 * for them, so they are let in beside it, one after another, as guests. Neither side keeps its counts.
 *
 * A long kernel cannot be told from one that waits, except by how soon it ends once a guest has come. That
 * sets the patience for its next launch, so a loop of collectives is slow only once. */
#include "probe.h"

#define FIRST_PATIENCE STALL_TIME
#define LEAST_PATIENCE (2 * MILLISECOND)
#define PATIENCE_PER_TIME_RUN_ON 4
/* After a guest, time for the stalled kernel to end before the next one's counts are given up. */
#define FIRST_GRACE (50 * MILLISECOND)
/* Uncounted kernels hold back for a counted one, at first for this long. */
#define FIRST_COURTESY (100 * MICROSECOND)
#define MOST_DOUBLINGS 30

static uint32_t doublings(uint32_t count) { return count < MOST_DOUBLINGS ? count : MOST_DOUBLINGS; }

static uint64_t patience_with(Gpu *gpu, const Launch *running) {
    uint64_t patience = find_kernel(gpu, running->kernel_object)->patience ?: FIRST_PATIENCE;
    if (!running->guests) return patience;
    return (patience < FIRST_GRACE ? patience : FIRST_GRACE) >> doublings(running->guests - 1);
}

void stalls_learn_from(Gpu *gpu, const Launch *ended) {
    uint64_t patience = PATIENCE_PER_TIME_RUN_ON * (monotonic_time() - gpu->last_guest_at);
    find_kernel(gpu, ended->kernel_object)->patience = patience > LEAST_PATIENCE ? patience : LEAST_PATIENCE;
}

/* Collectives are what users leave out with a filter, so an uncounted kernel is taken for one. */
bool may_wait_for_others(Gpu *gpu, const Launch *launch) {
    if (!launch->set) return true;
    uint64_t patience = find_kernel(gpu, launch->kernel_object)->patience;
    return patience && patience < FIRST_PATIENCE;
}

static Launch *running_on(const Queue *queue) {
    Launch *launch = queue->open_launches ? queue->oldest : NULL;
    while (launch && !launch->opened) launch = launch->next;
    return launch;
}

/* The first in line whose kernel would start at once. A likely partner comes before one that has counts
 * to lose. */
static Queue *next_guest(Gpu *gpu) {
    Queue *first[2] = {NULL, NULL};
    for (Queue *queue = gpu->queues; queue; queue = queue->next) {
        if (!queue->ticket || (queue->open_launches && queue->first_closed->waits_for_earlier)) continue;
        Queue **of_its_kind = &first[may_wait_for_others(gpu, queue->first_closed)];
        if (!*of_its_kind || queue->ticket < (*of_its_kind)->ticket) *of_its_kind = queue;
    }
    return first[true] ?: first[false];
}

static bool is_out_of_patience(Gpu *gpu) {
    for (const Queue *queue = gpu->queues; queue; queue = queue->next) {
        const Launch *running = running_on(queue);
        if (running && gpu->stalled_for >= patience_with(gpu, running)) return true;
    }
    return false;
}

static void let_in(Queue *guest) {
    Gpu *gpu = guest->gpu;
    for (Queue *queue = gpu->queues; queue; queue = queue->next) {
        Launch *running = running_on(queue);
        if (!running) continue;
        running->guests++;
        if (queue != guest) serializer_close_behind(queue, running);
    }
    gpu->last_guest_at = monotonic_time();
    serializer_open_next(guest);
}

static void watch_held_packet(Queue *queue, uint64_t time_passed) {
    queue->held_for = may_overtake(queue) ? queue->held_for + time_passed : 0;
    if (!queue->held_for || queue->held_for < patience_with(queue->gpu, queue->overtakable)) return;
    queue->held_for = 0;
    queue->overtakable->guests++;
    queue->gpu->last_guest_at = monotonic_time();
    overtake(queue);
}

/* `stalled_for` is how long a queue has been in line with no gate opening and no kernel ending. */
static void watch_line(Gpu *gpu, uint64_t time_passed) {
    Queue *guest = gpu->open_launches ? next_guest(gpu) : NULL;
    gpu->stalled_for = guest ? gpu->stalled_for + time_passed : 0;
    if (!guest) return;
    /* Among uncounted kernels, one more costs nothing but the time of the counted one that is in line. */
    bool harmless = !gpu->open_counted && !guest->first_closed->set;
    if (harmless && gpu->stalled_for >= FIRST_COURTESY << doublings(gpu->courtesies)) {
        gpu->courtesies++;
        serializer_take_turn(guest);
    } else if (is_out_of_patience(gpu)) {
        let_in(guest);
    }
}

void stalls_watch(Gpu *gpu, uint64_t time_passed) {
    if (gpu->replay.phase == REPLAY_DRAINING || gpu->replay.phase == REPLAY_COPYING) return;
    for (Queue *queue = gpu->queues; queue; queue = queue->next) watch_held_packet(queue, time_passed);
    watch_line(gpu, time_passed);
}
