/* Starts and stops a GPU's counting and sampling, and decides which dispatches are counted. */
#include <stdlib.h>

#include "probe.h"

static void release_groups(CounterGroup *groups, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) group_release(&groups[i]);
    free(groups);
}

static void claim(Gpu *gpu) {
    throttle_turn_off(gpu);
    pthread_mutex_lock(&gpu->lock);
    if (probe.settings.config.gpus_are_shared) sharing_join(gpu);
    pthread_mutex_unlock(&gpu->lock);
    completion_thread_start(gpu); /* which renews our seat */
}

/* If anything fails, the GPU counts nothing. */
static Counting prepare(Gpu *gpu) {
    bool device_wide = probe.settings.config.device_wide;
    size_t size;
    group_sizes_t *sizes = ask(ASK_SIZES, gpu->id, NULL, 0, &size);
    uint32_t count = size / sizeof *sizes, ready = 0;
    if (count) claim(gpu);
    CounterGroup *groups = count ? calloc(count, sizeof *groups) : NULL;
    while (groups && ready < count &&
           group_prepare(gpu, &groups[ready], &sizes[ready], device_wide ? "device" : "samples"))
        ready++;
    free(sizes);
    if (!groups) return (Counting){0};
    if (ready == count && !device_wide) return (Counting){.groups = groups, .group_count = count};
    DeviceCounters *running = ready == count ? device_counters_start(gpu, groups) : NULL;
    if (running)
        return (Counting){.groups = groups, .device_wide = running, .enable = &groups->sets->packets.enable};
    release_groups(groups, count);
    return (Counting){0};
}

void counters_start(Gpu *gpu) {
    packet_keys_open(gpu);
    pc_sampling_start(gpu);
    Counting counting = prepare(gpu);
    bool replays = counting.group_count > 1 && probe.settings.config.replay_budget && probe.may_replay;
    Replayer *replayer = replays ? replay_start(gpu) : NULL;
    pthread_mutex_lock(&gpu->lock);
    gpu->counting = counting;
    gpu->replay.replayer = replayer;
    pthread_mutex_unlock(&gpu->lock);
}

static bool is_in_use(const Gpu *gpu) {
    for (const Queue *queue = gpu->queues; queue; queue = queue->next)
        for (const Launch *launch = queue->oldest; launch; launch = launch->next)
            if (launch->set || launch->follows_enable) return true;
    return false;
}

/* Memory that the GPU may still read or write is never freed. */
void counters_stop(Gpu *gpu) {
    replay_stop(gpu);
    pc_sampling_stop(gpu);
    packet_keys_close(gpu);
    pthread_mutex_lock(&gpu->lock);
    Counting counting = gpu->counting;
    gpu->counting = (Counting){0};
    bool in_use = is_in_use(gpu);
    pthread_mutex_unlock(&gpu->lock);
    if (counting.device_wide) in_use |= !device_counters_stop(counting.device_wide);
    if (!in_use) release_groups(counting.groups, counting.device_wide ? 1 : counting.group_count);
}

static bool inside(const intervals_t *intervals, uint64_t number) {
    for (uint32_t i = 0; i < intervals->count; i++)
        if (intervals->items[i].first <= number && number <= intervals->items[i].last) return true;
    return !intervals->count;
}

/* Each round takes every group, from another start, so that none locks onto the period of a loop. */
uint32_t group_in_turn(uint64_t turn, uint32_t group_count) {
    uint64_t round = turn / group_count;
    return (turn + ((uint64_t)hash_of(round * round) * group_count >> 32)) % group_count;
}

/* Null if the filters leave this dispatch out. */
BufferSet *counters_choose_set(Queue *queue, Kernel *kernel, uint64_t dispatch_id) {
    const pass_config_t *config = &probe.settings.config;
    const Counting *counting = &queue->gpu->counting;
    if (!inside(&config->iterations, ++kernel->launches) || !kernel->selected || queue->gpu->is_crowded ||
        !inside(&config->dispatches, dispatch_id))
        return NULL;
    uint64_t turn = kernel->counted_launches++ / config->launches_per_group;
    const CounterGroup *group = &counting->groups[group_in_turn(turn, counting->group_count)];
    /* Queues share the sets. That does no harm, since kernels that run together lose their counts anyway. */
    return &group->sets[queue->sets_taken++ % group->set_count];
}
