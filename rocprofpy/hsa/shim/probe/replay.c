/* Kernel replay: runs a dispatch once for each group of counters.
 *
 * The ring gets the dispatch as it gets any counted one, but nothing that follows it, the program's signal
 * included. When its turn comes, a thread of ours saves what it can reach and opens the gate. After each run
 * but the last, that thread restores the memory and writes the kernel into the same ring again.
 *
 * So every run is a true one, and the replay can end after any of them: whatever gives cause for doubt, the
 * latest run is left standing and the queue goes on. */
#include <stdlib.h>
#include <sys/prctl.h>

#include "replay.h"

#define IDLE_LOOK_INTERVAL (50 * MILLISECOND) /* for new allocations */

/* Only the thread uses the guard. The GPU's lock guards the rest. */
struct Replayer {
    Gpu *gpu;
    Guard guard;
    Stream unreplayed;
    Map shapes;   /* the hash of a kernel and a launch's sizes -> Rotation */
    Queue *queue; /* whose launch is in hand; null again if the queue is destroyed meanwhile */
    pthread_t thread;
    pthread_cond_t wakeup;
    bool is_stopping;
};

typedef struct {
    uint64_t launches, first_group;
} Rotation;

#define UNLOCKED(gpu, call)                 \
    ({                                      \
        pthread_mutex_unlock(&(gpu)->lock); \
        __auto_type result = (call);        \
        pthread_mutex_lock(&(gpu)->lock);   \
        result;                             \
    })

static void record_reason(Replayer *replayer, const Launch *launch, uint8_t reason, uint64_t bytes) {
    uint64_t position;
    unreplayed_record_t *record = stream_append(&replayer->unreplayed, 1, &position);
    if (record) *record = (unreplayed_record_t){launch->dispatch_id, bytes, .reason = reason};
}

/* The set's place stays the same, so that the queue's next launch has another. */
static void move_to_group(const Counting *counting, Launch *launch, uint64_t number) {
    const CounterGroup *group = &counting->groups[number % counting->group_count];
    launch->set = &group->sets[(launch->set - launch->set->group->sets) % group->set_count];
}

static uint64_t group_of(const Counting *counting, const Launch *launch) {
    return launch->set->group - counting->groups;
}

/* Runs are compared shape by shape, so each shape of a kernel takes every group, should it run only once. */
static void rotate_by_shape(Replayer *replayer, Launch *launch) {
    const Counting *counting = &replayer->gpu->counting;
    const dispatch_record_t *own = launch->record;
    uint64_t sizes[] = {own->grid_x,      own->grid_y,      own->grid_z,
                        own->workgroup_x, own->workgroup_y, own->workgroup_z};
    uint64_t key = summed(0, own->kernel_id);
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) key = summed(key, sizes[i]);
    Rotation *rotation = map_insert(&replayer->shapes, key ?: 1);
    if (!rotation) return;
    if (!rotation->launches) rotation->first_group = group_of(counting, launch);
    uint32_t turn = group_in_turn(rotation->launches++, counting->group_count);
    move_to_group(counting, launch, rotation->first_group + turn);
}

void replay_consider(Queue *queue, Launch *launch) {
    Replayer *replayer = queue->gpu->replay.replayer;
    rotate_by_shape(replayer, launch);
    if (replayer->is_stopping) return;
    uint8_t reason = queue == queue->gpu->cooperative          ? ONCE_COOPERATIVE
                     : may_wait_for_others(queue->gpu, launch) ? ONCE_NOT_ALONE
                                                               : 0;
    if (reason) return record_reason(replayer, launch, reason, 0);
    launch->is_replayed = true;
    queue->replay.recorded++;
}

void replay_interrupt(Gpu *gpu) {
    if (gpu->replay.phase != REPLAY_RUNNING) return;
    set_replay_phase(gpu, REPLAY_IDLE);
    Queue *queue = gpu->replay.replayer->queue;
    /* From how soon it ends now, stalls.c learns whether it was waiting. */
    if (queue) queue->replay.launch->guests = queue->replay.launch->guests ?: 1;
    gpu->last_guest_at = monotonic_time();
}

bool replay_takes_turn(Gpu *gpu, const Launch *launch) {
    replay_interrupt(gpu);
    if (launch->is_replayed) pthread_cond_signal(&gpu->replay.replayer->wakeup);
    return launch->is_replayed;
}

void replay_forget(Queue *queue) {
    Replayer *replayer = queue->gpu->replay.replayer;
    if (replayer && replayer->queue == queue) replayer->queue = NULL;
    queue->replay.launch = NULL;
    queue->replay.ended = queue->replay.recorded;
}

/* Makes the held launch an ordinary one, whose end the program hears of. */
static void let_go(Queue *queue, bool has_run) {
    Launch *launch = queue->replay.launch;
    if (launch->opened && !has_run) signal_set(launch->gate, GATE_OPEN);
    launch->is_replayed = false;
    queue->replay.launch = NULL;
    queue->replay.ended++;
    if (!launch->application_signal.handle || queue->inactive) return;
    Packet completion = barrier_packet(BARRIER_BIT, NO_SIGNAL, launch->application_signal);
    queue_send_own(queue, &completion, 1);
}

/* Kernels from before a session pass no gate, and guests have been let through theirs. */
static bool is_alone(const Gpu *gpu, const Launch *launch) {
    for (const Queue *queue = gpu->queues; queue; queue = queue->next)
        for (const Launch *other = queue->oldest; other && (other->opened || !other->gated);
             other = other->next)
            if (other != launch && !(other->sent && launch_has_finished(other))) return false;
    return true;
}

static bool is_cut_short(const Replayer *replayer) {
    return replayer->is_stopping || !replayer->queue || replayer->queue->inactive;
}

static uint8_t prepare(Replayer *replayer) {
    Gpu *gpu = replayer->gpu;
    Packet packet = replayer->queue->replay.packet;
    uint32_t kernel_id = find_kernel(gpu, packet.dispatch.kernel_object)->id;
    uint8_t reason = UNLOCKED(gpu, guard_look_up(&replayer->guard, kernel_id));
    if (reason) return reason;
    for (uint64_t since = monotonic_time(); writers_are_waiting();) UNLOCKED(gpu, (back_off(since), 0));
    if (is_cut_short(replayer)) return ONCE_CUT_SHORT;
    if (!is_alone(gpu, replayer->queue->replay.launch)) return ONCE_NOT_ALONE;
    set_replay_phase(gpu, REPLAY_DRAINING);
    if (!UNLOCKED(gpu, wait_for_writers())) return ONCE_COPY_WAITING;
    if (is_cut_short(replayer)) return ONCE_CUT_SHORT;
    set_replay_phase(gpu, REPLAY_COPYING);
    uint32_t held_thread = replayer->queue->replay.held_thread;
    reason = UNLOCKED(gpu, guard_save(&replayer->guard, &packet, held_thread));
    return reason ?: is_cut_short(replayer) ? ONCE_CUT_SHORT : 0;
}

static void note_run_begins(Gpu *gpu) {
    set_replay_phase(gpu, REPLAY_RUNNING);
    gpu->stalled_for = gpu->replay.replayer->queue->held_for = 0;
    gpu->progress++;
}

/* Leaves the phase at copying, unless it gives a reason. */
static uint8_t wait_for_run(Replayer *replayer) {
    Gpu *gpu = replayer->gpu;
    for (uint64_t since = gpu->replay.since;; UNLOCKED(gpu, (back_off(since), 0))) {
        if (is_cut_short(replayer)) return ONCE_CUT_SHORT;
        if (gpu->replay.phase != REPLAY_RUNNING) return ONCE_NOT_ALONE;
        if (signal_value(replayer->queue->replay.launch->gate) != GATE_COUNTERS_READ) continue;
        gpu->replay.extra_patience = 2 * (monotonic_time() - since);
        set_replay_phase(gpu, REPLAY_COPYING);
        return 0;
    }
}

static void run_with_next_group(Queue *queue) {
    Gpu *gpu = queue->gpu;
    Launch *launch = queue->replay.launch;
    launch_save_counts(gpu, launch);
    move_to_group(&gpu->counting, launch, group_of(&gpu->counting, launch) + 1);
    signal_set(launch->timing, 1);
    signal_set(launch->gate, GATE_OPEN);
    note_run_begins(gpu);
    Batch batch;
    rewrite_for_replay(&batch, queue);
    queue_send_own(queue, batch.packets, batch.count);
}

/* The last run is an ordinary one, which nothing has to wait for. */
static uint8_t run_every_group(Replayer *replayer) {
    Gpu *gpu = replayer->gpu;
    uint64_t patience = find_kernel(gpu, replayer->queue->replay.launch->kernel_object)->patience;
    gpu->replay.extra_patience = patience;
    note_run_begins(gpu);
    signal_set(replayer->queue->replay.launch->gate, GATE_OPEN);
    for (uint32_t runs = 1; runs < gpu->counting.group_count; runs++) {
        uint8_t reason = wait_for_run(replayer) ?: UNLOCKED(gpu, guard_undo(&replayer->guard));
        if (reason) return reason;
        if (!replayer->queue || replayer->queue->inactive) return ONCE_CUT_SHORT;
        void **arguments = &replayer->queue->replay.packet.dispatch.kernarg_address;
        *arguments = replayer->guard.reach.other_arguments ?: *arguments;
        run_with_next_group(replayer->queue);
    }
    return 0;
}

static void replay_launch(Replayer *replayer, Queue *queue) {
    Gpu *gpu = replayer->gpu;
    replayer->queue = queue;
    launches_retire(queue);
    uint8_t refusal = prepare(replayer), reason = refusal ?: run_every_group(replayer);
    queue = replayer->queue;
    replayer->queue = NULL;
    gpu->replay.ended++;
    set_replay_phase(gpu, REPLAY_IDLE);
    if (!queue) return;
    if (reason) record_reason(replayer, queue->replay.launch, reason, replayer->guard.copy.used);
    let_go(queue, !refusal);
    launches_advance(gpu);
}

static Queue *queue_whose_turn_it_is(const Gpu *gpu) {
    Queue *queue = gpu->queues;
    while (queue && !(queue->replay.launch && queue->replay.launch->opened)) queue = queue->next;
    return queue;
}

static void idle(Replayer *replayer) {
    Gpu *gpu = replayer->gpu;
    bool has_more = UNLOCKED(gpu, saved_touch_ahead(&replayer->guard.copy, regions_bytes_of(gpu)));
    if (!has_more && !replayer->is_stopping && !queue_whose_turn_it_is(gpu))
        condition_wait_until(&replayer->wakeup, &gpu->lock, monotonic_time() + IDLE_LOOK_INTERVAL);
}

static void *run(void *data) {
    Replayer *replayer = data;
    Gpu *gpu = replayer->gpu;
    prctl(PR_SET_NAME, "rocprofpy");
    prctl(PR_SET_TIMERSLACK, MICROSECOND);
    pthread_mutex_lock(&gpu->lock);
    while (!replayer->is_stopping) {
        Queue *queue = queue_whose_turn_it_is(gpu);
        if (queue) replay_launch(replayer, queue);
        else idle(replayer);
    }
    pthread_mutex_unlock(&gpu->lock);
    return NULL;
}

static void release(Replayer *replayer, bool gpu_is_idle) {
    guard_close(&replayer->guard, gpu_is_idle);
    stream_close(&replayer->unreplayed);
    map_free(&replayer->shapes);
    pthread_cond_destroy(&replayer->wakeup);
    free(replayer);
}

/* If this fails, the groups rotate. */
Replayer *replay_start(Gpu *gpu) {
    Replayer *replayer = malloc(sizeof *replayer);
    if (!replayer) return NULL;
    *replayer = (Replayer){.gpu = gpu, .shapes.value_bytes = sizeof(Rotation)};
    condition_initialize(&replayer->wakeup);
    guard_open(&replayer->guard, gpu, probe.settings.config.replay_budget);
    if (gpu_file_open(&replayer->unreplayed, gpu, "unreplayed", sizeof(unreplayed_record_t)) &&
        start_thread(&replayer->thread, run, replayer))
        return replayer;
    release(replayer, true);
    return NULL;
}

static void give_up_the_rest(Replayer *replayer, Queue *queue) {
    for (Launch *launch = queue->oldest; launch; launch = launch->next) {
        if (launch->is_replayed) record_reason(replayer, launch, ONCE_CUT_SHORT, 0);
        launch->is_replayed = false;
    }
    if (queue->replay.launch) let_go(queue, false);
    queue->replay.ended = queue->replay.recorded;
}

void replay_stop(Gpu *gpu) {
    Replayer *replayer = gpu->replay.replayer;
    if (!replayer) return;
    pthread_mutex_lock(&gpu->lock);
    replayer->is_stopping = true;
    pthread_cond_signal(&replayer->wakeup);
    UNLOCKED(gpu, pthread_join(replayer->thread, NULL));
    for (Queue *queue = gpu->queues; queue; queue = queue->next) give_up_the_rest(replayer, queue);
    gpu->replay.replayer = NULL;
    launches_advance(gpu);
    bool gpu_is_idle = !gpu->open_counted;
    pthread_mutex_unlock(&gpu->lock);
    release(replayer, gpu_is_idle);
}
