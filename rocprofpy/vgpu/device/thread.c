/* The GPU's thread: gives every queue a turn, and backs off when none has work. */
#include <fenv.h>
#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "device/gpu.h"
#include "device/queue.h"
#include "fault.h"

/* A doorbell is a plain store, so it has to be polled: eagerly at first, then ever more rarely. */
enum {
    SPIN_NANOSECONDS = 2000,
    YIELD_NANOSECONDS = 300 * 1000,
    LONGEST_NAP_NANOSECONDS = 12 * 1000 * 1000,
    IDLE_TIME_PER_NAP = 8,
};

void gpu_pause(Gpu *gpu) {
    gpu->pause_requests++;
    pthread_mutex_lock(&gpu->lock);
    gpu->pause_requests--;
}

void gpu_resume(Gpu *gpu) { pthread_mutex_unlock(&gpu->lock); }

void gpu_wake(Gpu *gpu) {
    if (gpu->asleep && atomic_exchange(&gpu->asleep, 0))
        syscall(SYS_futex, &gpu->asleep, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
}

static bool run_queues(Gpu *gpu) {
    bool worked = false;
    for (unsigned i = 0; gpu->doorbells && i < gpu->queue_count; i++)
        worked |= queue_take_turn(gpu->queues[i]);
    return worked;
}

/* Mutexes are not fair: without this, the thread would take the lock straight back. */
static void let_driver_in(Gpu *gpu) {
    workers_halt(gpu);
    pthread_mutex_unlock(&gpu->lock);
    while (gpu->pause_requests) sched_yield();
    pthread_mutex_lock(&gpu->lock);
}

static void rest(Gpu *gpu, uint64_t idle_nanoseconds) {
    if (idle_nanoseconds < SPIN_NANOSECONDS) {
        __builtin_ia32_pause();
        return;
    }
    uint64_t nap = idle_nanoseconds / IDLE_TIME_PER_NAP;
    struct timespec timeout = {.tv_nsec = nap < LONGEST_NAP_NANOSECONDS ? nap : LONGEST_NAP_NANOSECONDS};
    bool has_queues = gpu->queue_count;
    gpu->asleep = idle_nanoseconds >= YIELD_NANOSECONDS;
    pthread_mutex_unlock(&gpu->lock);
    if (idle_nanoseconds < YIELD_NANOSECONDS) sched_yield();
    else syscall(SYS_futex, &gpu->asleep, FUTEX_WAIT_PRIVATE, 1, has_queues ? &timeout : NULL, NULL, 0);
    gpu->asleep = 0;
    pthread_mutex_lock(&gpu->lock);
}

static void *run(void *argument) {
    Gpu *gpu = argument;
    pthread_setname_np(pthread_self(), "virtual-gpu");
    /* A thread inherits its creator's rounding and flushing modes, as its helpers then do. */
    fesetenv(FE_DFL_ENV);
    pthread_mutex_lock(&gpu->lock);
    for (uint64_t idle_since = 0;;) {
        if (gpu->pause_requests) let_driver_in(gpu);
        if (run_queues(gpu)) {
            idle_since = 0;
            continue;
        }
        uint64_t now = host_nanoseconds();
        idle_since = idle_since ? idle_since : now;
        rest(gpu, now - idle_since);
    }
    return NULL;
}

void start_thread(void *(*function)(void *), void *argument) {
    /* The program's signals must go to its own threads. */
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    pthread_t thread;
    int error = pthread_create(&thread, NULL, function, argument);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (error) fault("cannot start a thread for the GPU: %s", strerror(error));
    pthread_detach(thread);
}

void gpu_start_thread(Gpu *gpu) {
    if (!gpu->has_thread) start_thread(run, gpu);
    gpu->has_thread = true;
}
