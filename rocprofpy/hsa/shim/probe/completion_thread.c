/* A thread for each GPU in use. It retires launches, opens gates and forwards packets while the program's own
 * threads do not.
 *
 * It polls. Sleeping on the signals would take a driver event for each launch in flight, and ROCr's signal
 * thread can be held up by the application's callbacks. */
#include <sys/prctl.h>

#include "probe.h"

#define DOZE (10 * MILLISECOND)
#define SHORTEST_NAP (10 * MICROSECOND)
#define NAP_WHILE_OTHERS_WORK (250 * MICROSECOND)
#define LONGEST_NAP MILLISECOND

/* An eighth of the time waited so far keeps the delay small beside the kernel that causes it. */
static uint64_t nap_after(uint64_t waited) {
    uint64_t nap = waited / 8;
    return nap < SHORTEST_NAP ? SHORTEST_NAP : nap > LONGEST_NAP ? LONGEST_NAP : nap;
}

static void *run(void *data) {
    Gpu *gpu = data;
    prctl(PR_SET_NAME, "rocprofpy");
    prctl(PR_SET_TIMERSLACK, MICROSECOND);
    pthread_mutex_lock(&gpu->lock);
    for (uint64_t progress = 0, last_look = monotonic_time(), waited = 0; gpu->thread_running;) {
        pthread_mutex_unlock(&gpu->lock);
        stream_prepare(&probe.dispatches);
        if (!probe.is_attachable && probe.markers.header) stream_prepare(&probe.markers);
        pthread_mutex_lock(&gpu->lock);
        uint64_t now = monotonic_time();
        /* A time in which the whole process was stopped does not count. */
        uint64_t passed = gpu->thread_dozing || now - last_look > DOZE ? 0 : now - last_look;
        bool others_work = progress != gpu->progress && !gpu->copies;
        sharing_renew(gpu);
        launches_advance(gpu);
        stalls_watch(gpu, passed);
        waited = progress == gpu->progress ? waited + passed : 0;
        progress = gpu->progress;
        last_look = now;
        gpu->thread_dozing = !gpu->queues_needing_host && !gpu->copies;
        uint64_t nap = gpu->thread_dozing ? DOZE : others_work ? NAP_WHILE_OTHERS_WORK : nap_after(waited);
        if (gpu->thread_running) condition_wait_until(&gpu->wakeup, &gpu->lock, now + nap);
    }
    pthread_mutex_unlock(&gpu->lock);
    return NULL;
}

bool completion_thread_start(Gpu *gpu) {
    pthread_mutex_lock(&gpu->lock);
    bool running = gpu->thread_running = gpu->thread_running || start_thread(&gpu->thread, run, gpu);
    pthread_mutex_unlock(&gpu->lock);
    return running;
}

/* Wants the GPU's lock held. */
void completion_thread_hurry(Gpu *gpu) {
    if (gpu->thread_dozing) pthread_cond_signal(&gpu->wakeup);
    gpu->thread_dozing = false;
}

void completion_thread_stop(Gpu *gpu) {
    if (!gpu->thread_running) return;
    pthread_mutex_lock(&gpu->lock);
    gpu->thread_running = false;
    pthread_cond_signal(&gpu->wakeup);
    pthread_mutex_unlock(&gpu->lock);
    pthread_join(gpu->thread, NULL);
}
