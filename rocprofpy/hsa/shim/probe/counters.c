/* Starts and stops a GPU's counting, and decides which dispatches are counted. */
#include <stdlib.h>

#include "probe.h"

static void release_groups(group_t *groups, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) group_release(&groups[i]);
    free(groups);
}

/* If anything fails, the GPU counts nothing. */
static counting_t prepare(gpu_t *gpu) {
    bool device_wide = probe.settings.orders.device_wide;
    size_t size;
    group_sizes_t *sizes = ask(ASK_SIZES, gpu->id, NULL, 0, &size);
    uint32_t count = size / sizeof *sizes, ready = 0;
    group_t *groups = count ? calloc(count, sizeof *groups) : NULL;
    while (groups && ready < count &&
           group_prepare(gpu, &groups[ready], &sizes[ready], device_wide ? "device" : "samples"))
        ready++;
    free(sizes);
    if (!groups) return (counting_t){0};
    if (ready == count && !device_wide) return (counting_t){.groups = groups, .group_count = count};
    sampler_t *sampler = ready == count ? sampler_start(gpu, groups) : NULL;
    if (sampler)
        return (counting_t){.groups = groups, .sampler = sampler, .enable = &groups->sets->packets.enable};
    release_groups(groups, count);
    return (counting_t){0};
}

void counters_start(gpu_t *gpu) {
    counting_t counting = prepare(gpu);
    pthread_mutex_lock(&gpu->lock);
    gpu->counting = counting;
    pthread_mutex_unlock(&gpu->lock);
}

static bool is_in_use(const gpu_t *gpu) {
    for (const queue_t *queue = gpu->queues; queue; queue = queue->next)
        for (const launch_t *launch = queue->oldest; launch; launch = launch->next)
            if (launch->set || launch->follows_enable) return true;
    return false;
}

/* Memory that the GPU may still read or write is never freed. */
void counters_stop(gpu_t *gpu) {
    pthread_mutex_lock(&gpu->lock);
    counting_t counting = gpu->counting;
    gpu->counting = (counting_t){0};
    bool in_use = is_in_use(gpu);
    pthread_mutex_unlock(&gpu->lock);
    if (counting.sampler) in_use |= !sampler_stop(counting.sampler);
    if (!in_use) release_groups(counting.groups, counting.sampler ? 1 : counting.group_count);
}

static bool inside(const intervals_t *intervals, uint64_t number) {
    for (uint32_t i = 0; i < intervals->count; i++)
        if (intervals->items[i].first <= number && number <= intervals->items[i].last) return true;
    return !intervals->count;
}

/* In turn, passing over sets that another queue is waiting to use or is using. */
static buffer_set_t *next_set(group_t *group, const queue_t *queue) {
    buffer_set_t *set = NULL;
    for (uint32_t tries = 0; tries < group->set_count; tries++) {
        set = &group->sets[group->next_set++ % group->set_count];
        if (probe.settings.orders.serialize || !set->users || set->last_user == queue) break;
    }
    return set;
}

/* Null if the filters leave this dispatch out. */
buffer_set_t *counters_choose_set(queue_t *queue, kernel_t *kernel, uint64_t dispatch_id) {
    const orders_t *orders = &probe.settings.orders;
    const counting_t *counting = &queue->gpu->counting;
    if (!inside(&orders->iterations, ++kernel->launches) || !kernel->selected ||
        !inside(&orders->dispatches, dispatch_id))
        return NULL;
    uint64_t turn = kernel->counted_launches++ / orders->launches_per_group;
    buffer_set_t *set = next_set(&counting->groups[turn % counting->group_count], queue);
    set->users++;
    set->last_user = queue;
    return set;
}
