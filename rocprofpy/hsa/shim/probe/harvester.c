/* A thread for each GPU in use, which collects results and opens gates while the application does not.
 *
 * It polls. Sleeping on the signals would take a driver event for each launch in flight, and ROCr's signal
 * thread can be held up by the application's callbacks. */
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

#include "probe.h"

#define DOZE (10 * MILLISECOND)
#define SHORTEST_NAP (10 * MICROSECOND)
#define LONGEST_NAP MILLISECOND

static void report_stall(gpu_t *gpu) {
    const queue_t *waiting = gpu->queues;
    while (!waiting->ticket) waiting = waiting->next;
    const launch_t *running = gpu->owner->oldest;
    while (!running->opened) running = running->next;
    text_t first = running->kernel_name, second = waiting->first_closed->kernel_name;
    size_t size = first.length + 1 + second.length + 1;
    char *names = calloc(1, size);
    if (!names) return;
    memcpy(names, text_start(first), first.length);
    memcpy(names + first.length + 1, text_start(second), second.length);
    pthread_mutex_unlock(&gpu->lock);
    free(ask(TELL_STALL, gpu->id, names, size, &size));
    free(names);
    pthread_mutex_lock(&gpu->lock);
}

/* An eighth of the time waited so far keeps the delay small beside the kernel that causes it. */
static uint64_t nap_after(uint64_t waited) {
    uint64_t nap = waited / 8;
    return nap < SHORTEST_NAP ? SHORTEST_NAP : nap > LONGEST_NAP ? LONGEST_NAP : nap;
}

static void *harvest(void *data) {
    gpu_t *gpu = data;
    prctl(PR_SET_NAME, "rocprofpy");
    prctl(PR_SET_TIMERSLACK, MICROSECOND);
    uint64_t progress = 0, waiting_since = monotonic_time();
    bool reported = false, dozed = true;
    pthread_mutex_lock(&gpu->lock);
    while (gpu->thread_running) {
        launches_advance(gpu);
        uint64_t now = monotonic_time();
        bool awaited = gpu->closed_gates || gpu->copies;
        if (progress != gpu->progress || !awaited || dozed) waiting_since = now;
        progress = gpu->progress;
        if (gpu->owner && gpu->queues_in_line && now - waiting_since > STALL_TIME && !reported) {
            reported = true;
            report_stall(gpu);
            continue;
        }
        dozed = gpu->thread_dozing = !awaited;
        uint64_t until = now + (gpu->thread_dozing ? DOZE : nap_after(now - waiting_since));
        condition_wait_until(&gpu->wakeup, &gpu->lock, until);
    }
    pthread_mutex_unlock(&gpu->lock);
    return NULL;
}

bool harvester_start(gpu_t *gpu) {
    pthread_mutex_lock(&gpu->lock);
    bool running = gpu->thread_running = gpu->thread_running || start_thread(&gpu->thread, harvest, gpu);
    pthread_mutex_unlock(&gpu->lock);
    return running;
}

/* Wants the GPU's lock held. */
void harvester_hurry(gpu_t *gpu) {
    if (gpu->thread_dozing) pthread_cond_signal(&gpu->wakeup);
    gpu->thread_dozing = false;
}

void harvester_stop(gpu_t *gpu) {
    if (!gpu->thread_running) return;
    pthread_mutex_lock(&gpu->lock);
    gpu->thread_running = false;
    pthread_cond_signal(&gpu->wakeup);
    pthread_mutex_unlock(&gpu->lock);
    pthread_join(gpu->thread, NULL);
}
