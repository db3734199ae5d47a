/* Buffer sets: GPU-visible memory for the controller's counter commands and for their results. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "probe.h"

typedef struct {
    hsa_amd_memory_pool_t commands, outputs;
} pools_t;

/* Results go to the kernarg pool, because the GPU does not cache it. */
static uint32_t consider_pool(hsa_amd_memory_pool_t pool, void *data) {
    pools_t *pools = data;
    uint32_t segment = 0, flags = 0;
    hsa.hsa_amd_memory_pool_get_info(pool, HSA_AMD_MEMORY_POOL_INFO_SEGMENT, &segment);
    if (segment != HSA_AMD_SEGMENT_GLOBAL) return HSA_STATUS_SUCCESS;
    hsa.hsa_amd_memory_pool_get_info(pool, HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS, &flags);
    bool kernarg = flags & HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT;
    hsa_amd_memory_pool_t *choice = kernarg ? &pools->outputs : &pools->commands;
    if (!choice->handle) *choice = pool;
    return HSA_STATUS_SUCCESS;
}

static void *allocate_for_gpu(gpu_t *gpu, hsa_amd_memory_pool_t pool, size_t size) {
    void *memory = NULL;
    uint32_t status =
        hsa.hsa_amd_memory_pool_allocate(pool, size, HSA_AMD_MEMORY_POOL_EXECUTABLE_FLAG, &memory);
    /* ROCm 5 rejects the flag, and makes the memory executable anyway. */
    if (status == HSA_STATUS_ERROR_INVALID_ARGUMENT)
        status = hsa.hsa_amd_memory_pool_allocate(pool, size, 0, &memory);
    if (status) return NULL;
    status = hsa.hsa_amd_agents_allow_access(1, &gpu->agent, NULL, memory);
    /* Zeroed, since gfx11 writes only the low half of some samples. */
    if (!status) return memset(memory, 0, size);
    hsa.hsa_amd_memory_pool_free(memory);
    return NULL;
}

static bool load_packets(gpu_t *gpu, group_t *group, const group_sizes_t *sizes) {
    group_addresses_t addresses = {sizes->group, (uint64_t)group->commands, (uint64_t)group->outputs};
    size_t size, command_bytes = (size_t)sizes->set_count * sizes->command_stride;
    set_packets_t *packets = ask(ASK_PACKETS, gpu->id, &addresses, sizeof addresses, &size);
    bool complete = size == sizes->set_count * sizeof *packets + command_bytes;
    if (complete) memcpy(group->commands, packets + sizes->set_count, command_bytes);
    for (uint32_t i = 0; complete && i < sizes->set_count; i++)
        group->sets[i] = (buffer_set_t){
            .packets = packets[i],
            .output = (char *)group->outputs + (size_t)i * sizes->output_stride,
            .samples = &group->samples,
        };
    free(packets);
    return complete;
}

static bool prepare_group(gpu_t *gpu, group_t *group, const group_sizes_t *sizes, const pools_t *pools) {
    group->set_count = sizes->set_count;
    group->sets = calloc(sizes->set_count, sizeof *group->sets);
    group->commands =
        allocate_for_gpu(gpu, pools->commands, (size_t)sizes->set_count * sizes->command_stride);
    group->outputs = allocate_for_gpu(gpu, pools->outputs, (size_t)sizes->set_count * sizes->output_stride);
    if (!group->sets || !group->commands || !group->outputs) {
        say("the runtime gave no memory for counter packets; kernels are traced without counters");
        return false;
    }
    char name[32];
    snprintf(name, sizeof name, "samples-%u.bin", sizes->group);
    return load_packets(gpu, group, sizes) &&
           stream_open(&group->samples, probe.settings.folder, name, sizeof(uint64_t) + sizes->output_bytes);
}

/* Runs before the GPU's first queue exists. If anything fails, the GPU is left with no groups. */
void counters_prepare(gpu_t *gpu) {
    pools_t pools = {0};
    hsa.hsa_amd_agent_iterate_memory_pools(probe.cpu, consider_pool, &pools);
    size_t size;
    group_sizes_t *sizes = ask(ASK_SIZES, gpu->id, NULL, 0, &size);
    gpu->groups = calloc(size / sizeof *sizes, sizeof *gpu->groups);
    gpu->group_count = gpu->groups ? size / sizeof *sizes : 0;
    for (uint32_t i = 0; i < gpu->group_count; i++)
        if (!prepare_group(gpu, &gpu->groups[i], &sizes[i], &pools)) counters_release(gpu);
    free(sizes);
}

void counters_release(gpu_t *gpu) {
    for (uint32_t i = 0; i < gpu->group_count; i++) {
        group_t *group = &gpu->groups[i];
        if (group->commands) hsa.hsa_amd_memory_pool_free(group->commands);
        if (group->outputs) hsa.hsa_amd_memory_pool_free(group->outputs);
        stream_close(&group->samples);
        free(group->sets);
    }
    free(gpu->groups);
    gpu->groups = NULL;
    gpu->group_count = 0;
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
        if (probe.settings.serialize || !set->users || set->last_user == queue) break;
    }
    return set;
}

/* Null if the filters leave this dispatch out. */
buffer_set_t *counters_choose_set(queue_t *queue, kernel_t *kernel, uint64_t dispatch_id) {
    const settings_t *settings = &probe.settings;
    if (!inside(&settings->iterations, ++kernel->launches) || !kernel->selected ||
        !inside(&settings->dispatches, dispatch_id))
        return NULL;
    uint64_t turn = kernel->counted_launches++ / settings->launches_per_group;
    buffer_set_t *set = next_set(&queue->gpu->groups[turn % queue->gpu->group_count], queue);
    set->users++;
    set->last_user = queue;
    return set;
}

/* A record is the dispatch's id, then the samples. The id goes in last, to mark it complete. */
void counters_save(const launch_t *launch) {
    stream_t *stream = launch->set->samples;
    uint64_t position, *record = stream_append(stream, 1, &position);
    if (!record) return;
    memcpy(record + 1, launch->set->output, stream->header->record_bytes - sizeof *record);
    __atomic_store_n(record, launch->dispatch_id, __ATOMIC_RELEASE);
}
