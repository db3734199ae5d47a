/* Launches in flight: their signals, noticing their end, and completing their records. */
#include <stdlib.h>

#include "probe.h"

/* Packets without the barrier bit can finish out of order; this bounds the search for them. */
#define MAX_UNFINISHED_TO_PASS 64
#define SIGNALS_PER_GROWTH 1024
#define DRAIN_TIME (250 * MILLISECOND)

/* Copying this is several times quicker than the string instruction that GCC clears a Launch with. */
Launch blank_launch;

void count_in_flight(Gpu *gpu, int change) {
    __atomic_store_n(&gpu->in_flight, gpu->in_flight + change, __ATOMIC_RELAXED);
}

static void say_out_of_memory(void) {
    SAY_ONCE("out of memory; some kernels run untimed and are listed as unfinished");
}

static Launch *make_launch(Gpu *gpu, uint64_t packet_index) {
    Launch *launch = gpu->spare_launches ?: calloc(1, sizeof *launch);
    if (!launch) {
        say_out_of_memory();
        return NULL;
    }
    gpu->spare_launches = launch->next;
    __builtin_prefetch(launch->next, 1);
    *launch = blank_launch;
    launch->packet_index = packet_index;
    count_in_flight(gpu, 1);
    return launch;
}

Launch *launch_add(Queue *queue, uint64_t packet_index) {
    Launch *launch = make_launch(queue->gpu, packet_index);
    if (!launch) return NULL;
    *(queue->oldest ? &queue->newest->next : &queue->oldest) = launch;
    queue->newest = launch;
    queue->first_unsent = queue->first_unsent ?: launch;
    return launch;
}

/* It goes before the launches that are still unsent, and has to be sent at once. */
Launch *launch_add_barrier(Queue *queue) {
    Launch *launch = make_launch(queue->gpu, queue->sent), **link = &queue->oldest;
    if (!launch) return NULL;
    while (*link != queue->first_unsent) link = &(*link)->next;
    launch->next = *link;
    if (!launch->next) queue->newest = launch;
    return *link = queue->first_unsent = launch;
}

/* These signals raise no interrupt, so they use none of the process's 4096 driver events. */
static bool make_spare_signal(Gpu *gpu) {
    hsa_signal_t **items = &gpu->spare_signals.items;
    if (gpu->spare_signals.made % SIGNALS_PER_GROWTH == 0) {
        void *larger = reallocarray(*items, gpu->spare_signals.made + SIGNALS_PER_GROWTH, sizeof **items);
        if (!larger) return false;
        *items = larger;
    }
    if (hsa.hsa_amd_signal_create(1, 0, NULL, HSA_AMD_SIGNAL_AMD_GPU_ONLY, *items + gpu->spare_signals.count))
        return false;
    gpu->spare_signals.made++;
    gpu->spare_signals.count++;
    return true;
}

static hsa_signal_t take_signal(Gpu *gpu) { return gpu->spare_signals.items[--gpu->spare_signals.count]; }

static void give_back(Gpu *gpu, hsa_signal_t signal) {
    if (!signal.handle) return;
    signal_set(signal, 1);
    gpu->spare_signals.items[gpu->spare_signals.count++] = signal;
}

/* For the queue's first unsent launch, which is about to be sent. False if it has to go unwatched. */
bool launch_take_signals(Queue *queue, Launch *launch, bool with_gate) {
    Gpu *gpu = queue->gpu;
    size_t needed = with_gate ? 2 : 1;
    if (gpu->spare_signals.count < needed && queue->sent_launches >= RETIRED_TOGETHER) launches_retire(queue);
    launch->sent = true;
    queue->first_unsent = launch->next;
    queue->sent_launches++;
    while (gpu->spare_signals.count < needed) {
        if (make_spare_signal(gpu)) continue;
        say_out_of_memory();
        *launch = (Launch){.next = launch->next, .packet_index = launch->packet_index, .sent = true};
        return false;
    }
    launch->timing = take_signal(gpu);
    if (with_gate) launch->gate = take_signal(gpu);
    return true;
}

void launch_stands_in_for(Gpu *gpu, Launch *launch, hsa_signal_t application_signal) {
    launch->application_signal = application_signal;
    ReplacedSignal *known = map_insert(&gpu->replaced_signals, application_signal.handle);
    if (known) *known = (ReplacedSignal){.replaced = true, .in_flight = launch};
}

bool launch_has_finished(const Launch *launch) {
    if (launch->set) return !launch->is_replayed && signal_value(launch->gate) == GATE_COUNTERS_READ;
    return !launch->timing.handle || signal_value(launch->timing) <= 0;
}

/* For a launch that has left its queue's list. */
static void recycle(Queue *queue, Launch *launch, hsa_amd_profiling_dispatch_time_t times) {
    Gpu *gpu = queue->gpu;
    if (launch->application_signal.handle) {
        ReplacedSignal *known = map_find(&gpu->replaced_signals, launch->application_signal.handle);
        if (known && known->in_flight == launch) *known = (ReplacedSignal){.replaced = true, .times = times};
    }
    give_back(gpu, launch->timing);
    give_back(gpu, launch->gate);
    queue->sent_launches -= launch->sent;
    gpu->barriers_ahead -= launch->is_barrier;
    if (queue->overtakable == launch) queue->overtakable = NULL;
    launch->next = gpu->spare_launches;
    gpu->spare_launches = launch;
    count_in_flight(gpu, -1);
}

void launch_save_counts(const Gpu *gpu, const Launch *launch) {
    uint64_t mark = launch->overlapped                              ? OVERLAPPED
                    : others_used_gpu_since(gpu, launch->opened_at) ? GPU_SHARED
                                                                    : 0;
    group_save(launch->set->group, launch->set, launch->dispatch_id | mark);
}

static void finish(Queue *queue, Launch *launch) {
    hsa_amd_profiling_dispatch_time_t times = {0};
    if (launch->record || launch->application_signal.handle)
        hsa.hsa_amd_profiling_get_dispatch_time(queue->gpu->agent, launch->timing, &times);
    if (launch->opened) serializer_remove(queue, launch);
    if (launch->guests) stalls_learn_from(queue->gpu, launch);
    if (launch->set) launch_save_counts(queue->gpu, launch);
    if (launch->record) {
        launch->record->start = ticks_to_time(times.start);
        launch->record->end = ticks_to_time(times.end);
        __atomic_store_n(&launch->record->state, DISPATCH_FINISHED, __ATOMIC_RELEASE);
    }
    recycle(queue, launch, times);
}

void launches_retire(Queue *queue) {
    Launch *previous = NULL, *launch;
    for (int passed = 0; (launch = previous ? previous->next : queue->oldest);) {
        if (!launch->sent || launch == queue->first_closed) return;
        if (previous && (launch->waits_for_earlier || passed > MAX_UNFINISHED_TO_PASS)) return;
        if (launch_has_finished(launch)) {
            if (launch->next && launch->next->next)
                __builtin_prefetch((void *)launch->next->next->timing.handle);
            *(previous ? &previous->next : &queue->oldest) = launch->next;
            if (queue->newest == launch) queue->newest = previous;
            finish(queue, launch);
        } else {
            previous = launch;
            passed++;
        }
    }
}

void launches_advance(Gpu *gpu) {
    for (Queue *queue = gpu->queues; queue; queue = queue->next) launches_retire(queue);
    copies_retire(gpu);
    barriers_retire(gpu, NULL);
    serializer_open_gates(gpu);
    for (Queue *queue = gpu->queues; queue; queue = queue->next) {
        if (!queue->inactive && front_was_rung_unseen(queue->front)) {
            queue->is_polled = true;
            dispatches_record(queue);
        }
        queue_forward(queue);
    }
}

/* For a queue that the hardware no longer runs. Its unfinished dispatches stay in the capture as such. */
void launches_abandon(Queue *queue) {
    replay_forget(queue);
    barriers_retire(queue->gpu, queue);
    launches_retire(queue);
    for (Launch *launch; (launch = queue->oldest);) {
        queue->oldest = launch->next;
        if (launch->opened) serializer_remove(queue, launch);
        recycle(queue, launch, (hsa_amd_profiling_dispatch_time_t){0});
    }
    queue->first_closed = queue->first_unsent = NULL;
    queue->ticket = 0;
    queue_note_needs(queue);
    serializer_open_gates(queue->gpu);
}

/* Gives work that nobody waited for a moment to finish. */
void launches_drain(Gpu *gpu, const Queue *only) {
    for (uint64_t deadline = monotonic_time() + DRAIN_TIME;; sleep_for(50 * MICROSECOND)) {
        pthread_mutex_lock(&gpu->lock);
        if ((!only || only->replay.launch) && replay_wait(gpu)) deadline = monotonic_time() + DRAIN_TIME;
        launches_advance(gpu);
        bool busy = only ? only->oldest || has_left_work_behind(only) : gpu->in_flight != 0;
        pthread_mutex_unlock(&gpu->lock);
        if (!busy || monotonic_time() > deadline) return;
    }
}

void launches_release_spares(Gpu *gpu, bool runtime_is_open) {
    for (Launch *launch; (launch = gpu->spare_launches); free(launch)) gpu->spare_launches = launch->next;
    for (; gpu->spare_signals.count; gpu->spare_signals.made--) {
        hsa_signal_t signal = take_signal(gpu);
        if (runtime_is_open) hsa.hsa_signal_destroy(signal);
    }
}
