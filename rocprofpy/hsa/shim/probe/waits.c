/* What the application sees of its own signals. */
#include "probe.h"

#define PAUSES_BETWEEN_TRIES 16 /* leaves the lock to threads that submit */

/* Harvesting as soon as the application sees work finish means that even _exit right after loses nothing. */
static int64_t seen(int64_t value) {
    for (gpu_t *gpu = probe.gpus; value <= 0 && gpu < probe.gpus + probe.gpu_count; gpu++) {
        if (!__atomic_load_n(&gpu->in_flight, __ATOMIC_RELAXED)) continue;
        pthread_mutex_lock(&gpu->lock);
        launches_advance(gpu);
        pthread_mutex_unlock(&gpu->lock);
    }
    return value;
}

static bool satisfies(int64_t seen, uint32_t condition, int64_t value) {
    switch (condition) {
    case HSA_SIGNAL_CONDITION_EQ:
        return seen == value;
    case HSA_SIGNAL_CONDITION_NE:
        return seen != value;
    case HSA_SIGNAL_CONDITION_LT:
        return seen < value;
    case HSA_SIGNAL_CONDITION_GTE:
        return seen >= value;
    default:
        return true;
    }
}

/* Whether any gate is still closed. */
static bool open_gates(void) {
    bool closed = false;
    FOR_EACH_GPU (gpu) {
        if (!__atomic_load_n(&gpu->closed_gates, __ATOMIC_RELAXED)) continue;
        closed = true;
        if (pthread_mutex_trylock(&gpu->lock)) continue;
        launches_advance(gpu);
        pthread_mutex_unlock(&gpu->lock);
    }
    return closed;
}

/* A thread that is going to spin anyway opens gates sooner than ours can wake up. Returns the time left. */
static uint64_t spin_usefully(hsa_signal_t signal, uint32_t condition, int64_t value, uint64_t timeout,
                              uint32_t hint) {
    if (hint != HSA_WAIT_STATE_ACTIVE || !timeout || !open_gates()) return timeout;
    for (uint64_t since = monotonic_time();;) {
        for (int i = 0; i < PAUSES_BETWEEN_TRIES; i++) __builtin_ia32_pause();
        uint64_t spent = (unsigned __int128)(monotonic_time() - since) * probe.timestamp_frequency / SECOND;
        if (spent >= timeout) return 0;
        if (satisfies(hsa.hsa_signal_load_relaxed(signal), condition, value) || !open_gates())
            return timeout == UINT64_MAX ? timeout : timeout - spent;
    }
}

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

/* A swapped signal holds the times of our barrier. Copying the kernel's into it would race with the GPU. */
static uint32_t get_dispatch_time(hsa_agent_t agent, hsa_signal_t signal,
                                  hsa_amd_profiling_dispatch_time_t *times) {
    gpu_t *gpu = find_gpu(agent);
    swap_t known = {0};
    if (gpu && times) {
        pthread_mutex_lock(&gpu->lock);
        const swap_t *swap = map_find(&gpu->swaps, signal.handle);
        if (swap && swap->in_flight) launches_advance(gpu);
        if (swap) known = *swap;
        pthread_mutex_unlock(&gpu->lock);
    }
    if (!known.swapped || known.in_flight)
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
