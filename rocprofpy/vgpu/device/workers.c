#include "device/workers.h"

#include <sched.h>
#include <stdlib.h>

#include "device/batches.h"
#include "device/layout.h"
#include "fault.h"

typedef struct Workers {
    pthread_mutex_t lock;
    pthread_cond_t started, stopped;
    Dispatch *dispatch;
    atomic_bool is_halted;
    unsigned count, starts, busy;
    Worker all[MAX_WORKERS];
} Workers;

static unsigned count_threads(void) {
    const char *setting = getenv("ROCPROFPY_VGPU_THREADS");
    if (!setting || !*setting) {
        cpu_set_t cores;
        return sched_getaffinity(0, sizeof cores, &cores) ? MAX_WORKERS : MIN(CPU_COUNT(&cores), MAX_WORKERS);
    }
    char *end;
    long count = strtol(setting, &end, 10);
    if (*end || count < 1 || count > MAX_WORKERS)
        fault("ROCPROFPY_VGPU_THREADS is \"%s\": give a number from 1 to %d", setting, MAX_WORKERS);
    return count;
}

void workers_create(Gpu *gpu) {
    Workers *workers = gpu->workers = reserve_pages(sizeof *workers);
    pthread_mutex_init(&workers->lock, NULL);
    pthread_cond_init(&workers->started, NULL);
    pthread_cond_init(&workers->stopped, NULL);
    workers->count = count_threads();
    workers->all[0] = (Worker){gpu, 0, gpu->engine_counts, gpu->cu_counts};
}

Worker *own_worker(const Gpu *gpu) { return gpu->workers->all; }

unsigned worker_count(const Gpu *gpu) { return gpu->workers->count; }

static void *help(void *argument) {
    Worker *worker = argument;
    Workers *workers = worker->gpu->workers;
    pthread_setname_np(pthread_self(), "virtual-gpu-aid");
    pthread_mutex_lock(&workers->lock);
    for (unsigned starts = 0;; starts = workers->starts) {
        while (starts == workers->starts || workers->is_halted)
            pthread_cond_wait(&workers->started, &workers->lock);
        workers->busy++;
        worker->has_counted = true;
        pthread_mutex_unlock(&workers->lock);
        while (!workers->is_halted && run_a_batch(workers->dispatch, worker)) continue;
        pthread_mutex_lock(&workers->lock);
        if (!--workers->busy) pthread_cond_signal(&workers->stopped);
    }
    return NULL;
}

static void start_helpers(Gpu *gpu) {
    const Description *shape = &gpu->description;
    for (unsigned index = 1; index < gpu->workers->count; index++) {
        Worker *worker = &gpu->workers->all[index];
        *worker = (Worker){gpu, index, reserve_pages(count_sequencers(shape) * sizeof(EventCounts)),
                           reserve_pages(count_unit_slots(shape) * sizeof(EventCounts))};
        start_thread(help, worker);
    }
}

void workers_help(Gpu *gpu, Dispatch *dispatch) {
    Workers *workers = gpu->workers;
    if (workers->count == 1 || (workers->dispatch && (workers->dispatch != dispatch || !workers->is_halted)))
        return;
    if (!workers->starts) start_helpers(gpu);
    pthread_mutex_lock(&workers->lock);
    workers->dispatch = dispatch;
    workers->is_halted = false;
    workers->starts++;
    pthread_cond_broadcast(&workers->started);
    pthread_mutex_unlock(&workers->lock);
}

void workers_halt(Gpu *gpu) {
    Workers *workers = gpu->workers;
    if (!workers->dispatch || workers->is_halted) return;
    pthread_mutex_lock(&workers->lock);
    workers->is_halted = true;
    while (workers->busy) pthread_cond_wait(&workers->stopped, &workers->lock);
    pthread_mutex_unlock(&workers->lock);
}

void workers_release(Gpu *gpu, const Dispatch *dispatch) {
    if (gpu->workers->dispatch != dispatch) return;
    workers_halt(gpu);
    gpu->workers->dispatch = NULL;
}

static void move_counts(EventCounts *totals, EventCounts *shares, unsigned parts) {
    for (unsigned part = 0; part < parts; part++) {
        for (unsigned event = 0; event < EVENT_KINDS; event++) {
            totals[part][event] += shares[part][event];
            shares[part][event] = 0;
        }
    }
}

void workers_collect(Gpu *gpu) {
    Workers *workers = gpu->workers;
    workers_halt(gpu);
    for (Worker *helper = workers->all + 1; workers->starts && helper < workers->all + workers->count;
         helper++) {
        if (!helper->has_counted) continue;
        helper->has_counted = false;
        move_counts(gpu->engine_counts, helper->engine_counts, count_sequencers(&gpu->description));
        move_counts(gpu->cu_counts, helper->cu_counts, count_unit_slots(&gpu->description));
    }
}
