/* Records the memory that the application, or HIP for it, allocates and frees through HSA. */
#include "probe.h"

static uint32_t record(uint32_t status, uint32_t kind, uint64_t start, uint64_t pool, uint64_t address,
                       size_t bytes) {
    uint64_t position;
    allocation_record_t *allocation =
        !status && address && probe.active
            ? trace_append(TRACE_MEMORY_ALLOCATION, &probe.allocations, &position)
            : NULL;
    if (allocation)
        *allocation = (allocation_record_t){start,          boot_time(), address,           bytes,
                                            current_call(), thread_id(), agent_id_of(pool), kind};
    return status;
}

static uint32_t pool_allocate(hsa_amd_memory_pool_t pool, size_t size, uint32_t flags, void **memory) {
    uint64_t start = boot_time();
    uint32_t status = hsa.hsa_amd_memory_pool_allocate(pool, size, flags, memory);
    return status ?: record(status, MEMORY_ALLOCATION_ALLOCATE, start, pool.handle, (uint64_t)*memory, size);
}

/* In ROCr a region and a pool are the same object. */
static uint32_t region_allocate(hsa_region_t region, size_t size, void **memory) {
    uint64_t start = boot_time();
    uint32_t status = hsa.hsa_memory_allocate(region, size, memory);
    return status
               ?: record(status, MEMORY_ALLOCATION_ALLOCATE, start, region.handle, (uint64_t)*memory, size);
}

static uint32_t handle_create(hsa_amd_memory_pool_t pool, size_t size, uint32_t type, uint64_t flags,
                              uint64_t *handle) {
    uint64_t start = boot_time();
    uint32_t status = hsa.hsa_amd_vmem_handle_create(pool, size, type, flags, handle);
    return status ?: record(status, MEMORY_ALLOCATION_VMEM_ALLOCATE, start, pool.handle, *handle, size);
}

static uint32_t pool_free(void *memory) {
    uint64_t start = boot_time();
    return record(hsa.hsa_amd_memory_pool_free(memory), MEMORY_ALLOCATION_FREE, start, 0, (uint64_t)memory,
                  0);
}

static uint32_t region_free(void *memory) {
    uint64_t start = boot_time();
    return record(hsa.hsa_memory_free(memory), MEMORY_ALLOCATION_FREE, start, 0, (uint64_t)memory, 0);
}

static uint32_t handle_release(uint64_t handle) {
    uint64_t start = boot_time();
    return record(hsa.hsa_amd_vmem_handle_release(handle), MEMORY_ALLOCATION_VMEM_FREE, start, 0, handle, 0);
}

void allocations_hook(void) {
    HOOK(hsa_amd_memory_pool_allocate, pool_allocate);
    HOOK(hsa_amd_memory_pool_free, pool_free);
    HOOK(hsa_memory_allocate, region_allocate);
    HOOK(hsa_memory_free, region_free);
    HOOK(hsa_amd_vmem_handle_create, handle_create);
    HOOK(hsa_amd_vmem_handle_release, handle_release);
}
