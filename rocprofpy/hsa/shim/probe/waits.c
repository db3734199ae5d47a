/* What the application sees while it waits for the GPU, and what we do with that time. */
#include <sched.h>

#include "probe.h"

#define PAUSES_BETWEEN_TRIES 64

/* Retiring as soon as the application sees work finish means that even _exit right after loses nothing. */
static int64_t seen(int64_t value) {
    for (Gpu *gpu = probe.gpus; value <= 0 && gpu < probe.gpus + probe.gpu_count; gpu++) {
        if (!__atomic_load_n(&gpu->in_flight, __ATOMIC_RELAXED)) continue;
        pthread_mutex_lock(&gpu->lock);
        launches_advance(gpu);
        pthread_mutex_unlock(&gpu->lock);
    }
    if (value <= 0 && probe.may_replay) replay_hold_observer();
    return value;
}

static bool satisfies(int64_t seen, uint32_t condition, int64_t value) {
    switch (condition) {
    case HSA_SIGNAL_CONDITION_EQ: return seen == value;
    case HSA_SIGNAL_CONDITION_NE: return seen != value;
    case HSA_SIGNAL_CONDITION_LT: return seen < value;
    case HSA_SIGNAL_CONDITION_GTE: return seen >= value;
    default: return true;
    }
}

typedef enum { NOTHING_TO_DO, LAUNCHES_TO_RETIRE, QUEUES_WAITING } Work;

/* Returns the most pressing kind of work that it found. */
static Work help_queues_on(void) {
    Work found = NOTHING_TO_DO;
    FOR_EACH_GPU(gpu) {
        Work own = __atomic_load_n(&gpu->queues_needing_host, __ATOMIC_RELAXED) ? QUEUES_WAITING
                   : __atomic_load_n(&gpu->in_flight, __ATOMIC_RELAXED) >= RETIRED_TOGETHER
                       ? LAUNCHES_TO_RETIRE
                       : NOTHING_TO_DO;
        if (own > found) found = own;
        if (own == NOTHING_TO_DO || pthread_mutex_trylock(&gpu->lock)) continue;
        launches_advance(gpu);
        pthread_mutex_unlock(&gpu->lock);
    }
    return found;
}

/* Leaves the lock to threads that submit. Where queues wait for those threads, it leaves the core too. */
static void step_back(Work work) {
    if (work == QUEUES_WAITING) sched_yield();
    else
        for (int i = 0; i < PAUSES_BETWEEN_TRIES; i++) __builtin_ia32_pause();
}

/* A thread that is going to spin anyway does that work sooner than ours can wake up. Returns the time left.
 */
static uint64_t spin_usefully(hsa_signal_t signal, uint32_t condition, int64_t value, uint64_t timeout,
                              uint32_t hint) {
    Work work = hint == HSA_WAIT_STATE_ACTIVE && timeout ? help_queues_on() : NOTHING_TO_DO;
    if (work == NOTHING_TO_DO) return timeout;
    for (uint64_t since = monotonic_time();;) {
        step_back(work);
        uint64_t spent = (unsigned __int128)(monotonic_time() - since) * probe.timestamp_frequency / SECOND;
        if (spent >= timeout) return 0;
        if (satisfies(hsa.hsa_signal_load_relaxed(signal), condition, value) || !(work = help_queues_on()))
            return timeout == UINT64_MAX ? timeout : timeout - spent;
    }
}

void spin_on_full_queue(void) { step_back(help_queues_on()); }

static int64_t load_relaxed(hsa_signal_t signal) { return seen(hsa.hsa_signal_load_relaxed(signal)); }

static int64_t load_acquire(hsa_signal_t signal) { return seen(hsa.hsa_signal_load_scacquire(signal)); }

static int64_t wait_relaxed(hsa_signal_t signal, uint32_t condition, int64_t value, uint64_t timeout,
                            uint32_t hint) {
    timeout = spin_usefully(signal, condition, value, timeout, hint);
    return seen(hsa.hsa_signal_wait_relaxed(signal, condition, value, timeout, hint));
}

static int64_t wait_acquire(hsa_signal_t signal, uint32_t condition, int64_t value, uint64_t timeout,
                            uint32_t hint) {
    timeout = spin_usefully(signal, condition, value, timeout, hint);
    return seen(hsa.hsa_signal_wait_scacquire(signal, condition, value, timeout, hint));
}

/* A replaced signal holds the times of our barrier. Copying the kernel's into it would race with the GPU. */
static uint32_t get_dispatch_time(hsa_agent_t agent, hsa_signal_t signal,
                                  hsa_amd_profiling_dispatch_time_t *times) {
    Gpu *gpu = find_gpu(agent);
    ReplacedSignal known = {0};
    if (gpu && times) {
        pthread_mutex_lock(&gpu->lock);
        const ReplacedSignal *found = map_find(&gpu->replaced_signals, signal.handle);
        if (found && found->in_flight)
            for (Queue *queue = gpu->queues; queue; queue = queue->next) launches_retire(queue);
        if (found) known = *found;
        pthread_mutex_unlock(&gpu->lock);
    }
    if (!known.replaced || known.in_flight)
        return hsa.hsa_amd_profiling_get_dispatch_time(agent, signal, times);
    *times = known.times;
    return HSA_STATUS_SUCCESS;
}

void waits_hook(void) {
    HOOK(hsa_signal_load_relaxed, load_relaxed);
    HOOK(hsa_signal_load_scacquire, load_acquire);
    HOOK(hsa_signal_wait_relaxed, wait_relaxed);
    HOOK(hsa_signal_wait_scacquire, wait_acquire);
    HOOK(hsa_amd_profiling_get_dispatch_time, get_dispatch_time);
}
