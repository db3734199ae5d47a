/* Keeps the program's threads from device memory while a kernel is replayed, since a restore would undo what
 * they wrote.
 *
 * Copies and frees wait for the replay, and it waits for those that came first. The host can also store into
 * device memory through a large BAR. So a thread that has launched a kernel,
 * or sees other work finish, waits too. Every wait has an end, as the kernel may be waiting for that thread.
 */
#include <stdlib.h>

#include "replay.h"

/* How long a run of a kernel may hold up a thread. After all but the first, the replay is given up. */
#define PATIENCE_OF_BYSTANDERS (2 * SECOND)
#define PATIENCE_OF_WRITERS STALL_TIME
#define PATIENCE_OF_BLOCKED_COPIES (60 * SECOND) /* which cannot be what the kernel waits for */
/* How long a replay waits for a copy that may be waiting for it. */
#define PATIENCE_WITH_BLOCKED_COPIES (250 * MILLISECOND)
/* How long a launching thread waits for its queue to get to the kernel. */
#define MOST_PATIENCE_WITH_QUEUE (2 * SECOND)
#define LEAST_PATIENCE_WITH_QUEUE MILLISECOND
#define LOOK_INTERVAL (100 * MILLISECOND)
#define DEPENDENCIES_KEPT 4

#define READ(variable) __atomic_load_n(&(variable), __ATOMIC_SEQ_CST)
#define ADD(variable, change) __atomic_fetch_add(&(variable), change, __ATOMIC_SEQ_CST)

typedef struct {
    hsa_signal_t done, dependencies[DEPENDENCIES_KEPT];
    bool is_given_up;
} PendingCopy;

static struct {
    pthread_mutex_t lock;
    PendingCopy *items;
    size_t count, capacity;
    bool is_any, is_incomplete;
} pending;
static int writers, waiting_writers;

void holds_reset(void) {
    free(pending.items);
    pending = (__typeof__(pending)){.lock = PTHREAD_MUTEX_INITIALIZER};
    writers = waiting_writers = 0;
    FOR_EACH_GPU(gpu) condition_initialize(&gpu->replay.changed);
}

void set_replay_phase(Gpu *gpu, ReplayPhase phase) {
    __atomic_store_n(&gpu->replay.phase, phase, __ATOMIC_SEQ_CST);
    gpu->replay.since = monotonic_time();
    if (phase == REPLAY_IDLE) pthread_cond_broadcast(&gpu->replay.changed);
}

static bool has_run_too_long(const Gpu *gpu, uint64_t patience) {
    return gpu->replay.phase == REPLAY_RUNNING &&
           monotonic_time() - gpu->replay.since > patience + gpu->replay.extra_patience;
}

static void wait_a_while(Gpu *gpu, uint64_t most) {
    uint64_t time = most < LOOK_INTERVAL ? most : LOOK_INTERVAL;
    condition_wait_until(&gpu->replay.changed, &gpu->lock, monotonic_time() + time);
}

static void wait_or_interrupt(Gpu *gpu, uint64_t patience) {
    while (gpu->replay.phase != REPLAY_IDLE) {
        if (has_run_too_long(gpu, patience)) replay_interrupt(gpu);
        else wait_a_while(gpu, LOOK_INTERVAL);
    }
}

bool replay_wait(Gpu *gpu) {
    bool is_replaying = gpu->replay.phase != REPLAY_IDLE;
    wait_or_interrupt(gpu, PATIENCE_OF_WRITERS);
    return is_replaying;
}

static Gpu *replaying_gpu(ReplayPhase least) {
    FOR_EACH_GPU(gpu)
        if (READ(gpu->replay.phase) >= least) return gpu;
    return NULL;
}

/* A writer counts itself and then looks for a replay, which sets its phase and then looks for writers. */
static void enter_as_writer(uint64_t patience) {
    ADD(writers, 1);
    Gpu *gpu = replaying_gpu(REPLAY_DRAINING);
    if (!gpu) return;
    ADD(waiting_writers, 1);
    for (; gpu; gpu = replaying_gpu(REPLAY_DRAINING)) {
        ADD(writers, -1);
        pthread_mutex_lock(&gpu->lock);
        wait_or_interrupt(gpu, patience);
        pthread_mutex_unlock(&gpu->lock);
        ADD(writers, 1);
    }
    ADD(waiting_writers, -1);
}

void writer_begin(void) { enter_as_writer(PATIENCE_OF_WRITERS); }

void writer_end(void) { ADD(writers, -1); }

bool writers_are_waiting(void) { return READ(waiting_writers); }

static bool is_blocked(uint32_t count, const hsa_signal_t *dependencies) {
    for (uint32_t i = 0; dependencies && i < count; i++)
        if (dependencies[i].handle && signal_value(dependencies[i]) > 0) return true;
    return false;
}

void copy_begin(uint32_t dependency_count, const hsa_signal_t *dependencies) {
    enter_as_writer(is_blocked(dependency_count, dependencies) ? PATIENCE_OF_BLOCKED_COPIES
                                                               : PATIENCE_OF_WRITERS);
}

/* Wants their lock held. */
static void drop_finished(void) {
    for (size_t i = pending.count; i-- > 0;)
        if (signal_value(pending.items[i].done) <= 0) pending.items[i] = pending.items[--pending.count];
    __atomic_store_n(&pending.is_any, pending.count != 0, __ATOMIC_SEQ_CST);
}

uint32_t copy_end(uint32_t status, uint32_t dependency_count, const hsa_signal_t *dependencies,
                  hsa_signal_t done) {
    if (!status && done.handle) {
        PendingCopy copy = {.done = done};
        for (uint32_t i = 0; dependencies && i < dependency_count && i < DEPENDENCIES_KEPT; i++)
            copy.dependencies[i] = dependencies[i];
        pthread_mutex_lock(&pending.lock);
        pending.is_incomplete |= !APPEND(&pending, copy);
        __atomic_store_n(&pending.is_any, true, __ATOMIC_SEQ_CST);
        /* Only as the list fills up, so that a deep queue of copies is not searched for each. */
        if (pending.count == pending.capacity) drop_finished();
        pthread_mutex_unlock(&pending.lock);
    }
    writer_end();
    return status;
}

typedef enum { ALL_DONE, NOT_YET, GIVEN_UP } Progress;

static Progress look_at_copies(uint64_t waited) {
    pthread_mutex_lock(&pending.lock);
    drop_finished();
    Progress progress = pending.is_incomplete ? GIVEN_UP : pending.count ? NOT_YET : ALL_DONE;
    for (PendingCopy *copy = pending.items; copy < pending.items + pending.count; copy++) {
        bool is_waiting = is_blocked(DEPENDENCIES_KEPT, copy->dependencies);
        copy->is_given_up = is_waiting && (copy->is_given_up || waited > PATIENCE_WITH_BLOCKED_COPIES);
        if (copy->is_given_up) progress = GIVEN_UP;
    }
    pthread_mutex_unlock(&pending.lock);
    return progress;
}

/* Any copy counts, whatever it writes: ours would wait behind it in the GPU's copy engine. */
bool wait_for_writers(void) {
    for (uint64_t since = monotonic_time();; back_off(since)) {
        uint64_t waited = monotonic_time() - since;
        Progress progress = READ(writers) ? NOT_YET : look_at_copies(waited);
        if (progress != NOT_YET || waited > STALL_TIME) return progress == ALL_DONE;
    }
}

/* Before the program can use the signal of one again: when it sees work finish, and when it makes a signal.
 */
void forget_finished_copies(void) {
    if (!READ(pending.is_any)) return;
    pthread_mutex_lock(&pending.lock);
    drop_finished();
    pthread_mutex_unlock(&pending.lock);
}

void replay_hold_observer(void) {
    forget_finished_copies();
    if (!replaying_gpu(REPLAY_COPYING)) return;
    FOR_EACH_GPU(gpu) {
        pthread_mutex_lock(&gpu->lock);
        for (uint64_t series = gpu->replay.ended; gpu->replay.ended == series &&
                                                  gpu->replay.phase >= REPLAY_COPYING &&
                                                  !has_run_too_long(gpu, PATIENCE_OF_BYSTANDERS);)
            wait_a_while(gpu, LOOK_INTERVAL);
        pthread_mutex_unlock(&gpu->lock);
    }
}

/* False if the GPU stood still for too long. */
static bool wait_for_replays(Queue *queue, uint64_t patience) {
    Gpu *gpu = queue->gpu;
    uint64_t wanted = queue->replay.awaited = queue->replay.recorded;
    for (uint64_t progress = gpu->progress, since = monotonic_time();
         queue->replay.ended < wanted && !queue->inactive &&
         !has_run_too_long(gpu, PATIENCE_OF_BYSTANDERS);) {
        if (gpu->progress != progress || gpu->replay.phase != REPLAY_IDLE) since = monotonic_time();
        else if (monotonic_time() - since > patience) return false;
        progress = gpu->progress;
        wait_a_while(gpu, patience);
    }
    return true;
}

/* A queue that stands still may be waiting for this very thread, and may do so again and again. */
void replay_hold_launcher(Queue *queue) {
    uint32_t *halvings = &queue->replay.halvings;
    uint64_t patience = MOST_PATIENCE_WITH_QUEUE >> *halvings;
    queue->borrowers++;
    queue->replay.held_thread = thread_id();
    if (wait_for_replays(queue, patience)) *halvings -= *halvings > 0;
    else *halvings += patience > LEAST_PATIENCE_WITH_QUEUE ? 2 : 0;
    if (queue->replay.held_thread == thread_id()) queue->replay.held_thread = 0;
    queue->borrowers--;
}
