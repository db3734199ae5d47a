/* The memory of a group of counters: its commands, its outputs, and the file that its samples go to. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "probe.h"

static void *allocate_for_gpu(Gpu *gpu, hsa_amd_memory_pool_t pool, size_t size) {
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

static bool load_packets(Gpu *gpu, CounterGroup *group, const group_sizes_t *sizes) {
    group_addresses_t addresses = {sizes->group, (uint64_t)group->commands, (uint64_t)group->outputs};
    size_t size, command_bytes = (size_t)sizes->set_count * sizes->command_stride;
    set_packets_t *packets = ask(ASK_PACKETS, gpu->id, &addresses, sizeof addresses, &size);
    bool complete = size == sizes->set_count * sizeof *packets + command_bytes;
    if (complete) memcpy(group->commands, packets + sizes->set_count, command_bytes);
    for (uint32_t i = 0; complete && i < sizes->set_count; i++)
        group->sets[i] = (BufferSet){
            .packets = packets[i],
            .output = (char *)group->outputs + (size_t)i * sizes->output_stride,
            .group = group,
        };
    free(packets);
    return complete;
}

/* Whether it succeeds or not, the group has to be released. */
bool group_prepare(Gpu *gpu, CounterGroup *group, const group_sizes_t *sizes, const char *kind) {
    group->number = sizes->group;
    group->set_count = sizes->set_count;
    group->sets = calloc(sizes->set_count, sizeof *group->sets);
    group->commands =
        allocate_for_gpu(gpu, probe.system_pool, (size_t)sizes->set_count * sizes->command_stride);
    group->outputs =
        allocate_for_gpu(gpu, probe.kernarg_pool, (size_t)sizes->set_count * sizes->output_stride);
    if (!group->sets || !group->commands || !group->outputs) {
        say("the runtime gave no memory for counter packets; kernels are traced without counters");
        return false;
    }
    char name[32];
    snprintf(name, sizeof name, "%s-%u.bin", kind, sizes->group);
    return load_packets(gpu, group, sizes) && stream_open(&group->samples, probe.settings.config.folder, name,
                                                          sizeof(uint64_t) + sizes->output_bytes);
}

/* A record is a dispatch's id or a time, then the samples. That key goes in last, to mark it complete. */
void group_save(CounterGroup *group, const BufferSet *set, uint64_t key) {
    uint64_t position, *record = stream_append(&group->samples, 1, &position);
    if (!record) return;
    memcpy(record + 1, set->output, group->samples.header->record_bytes - sizeof *record);
    __atomic_store_n(record, key, __ATOMIC_RELEASE);
}

void group_release(CounterGroup *group) {
    if (group->commands) hsa.hsa_amd_memory_pool_free(group->commands);
    if (group->outputs) hsa.hsa_amd_memory_pool_free(group->outputs);
    stream_close(&group->samples);
    free(group->sets);
}
