/* Follows the program's memory for kernel replay. These hooks lie beneath the probe's others, some of which
 * come only with a session. */
#include "replay.h"

#define ADDRESS(pointer) ((uint64_t)(pointer))

hsa_api_t unwatched;
static uint64_t latest_signal_page;

static uint32_t stop_at(hsa_amd_memory_pool_t pool, void *wanted) {
    return pool.handle == *(uint64_t *)wanted ? HSA_STATUS_INFO_BREAK : HSA_STATUS_SUCCESS;
}

/* Not by the agents' ids, which an attachable process does not have yet. */
static const Gpu *owner_of(uint64_t pool) {
    FOR_EACH_GPU(gpu)
        if (hsa.hsa_amd_agent_iterate_memory_pools(gpu->agent, stop_at, &pool) == HSA_STATUS_INFO_BREAK)
            return gpu;
    return NULL;
}

/* Only coarse-grained memory is a kernel's own while it runs. */
static Region kind_of(hsa_amd_memory_pool_t pool, uint64_t flags) {
    uint32_t grain = 0;
    hsa.hsa_amd_memory_pool_get_info(pool, HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS, &grain);
    bool is_coarse = (grain & HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED) &&
                     !(flags & (HSA_AMD_MEMORY_POOL_PCIE_FLAG | HSA_AMD_MEMORY_POOL_UNCACHED_FLAG));
    const Gpu *gpu = owner_of(pool.handle);
    return (Region){.gpu = gpu,
                    .hazard = !gpu        ? ONCE_HOST_MEMORY
                              : is_coarse ? 0
                                          : ONCE_FINE_GRAINED,
                    .is_readable = !(grain & HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT)};
}

static Region placed(Region region, const void *start, size_t size) {
    region.start = ADDRESS(start);
    region.end = region.start + size;
    return region;
}

static uint32_t pool_allocate(hsa_amd_memory_pool_t pool, size_t size, uint32_t flags, void **memory) {
    uint32_t status = unwatched.hsa_amd_memory_pool_allocate(pool, size, flags, memory);
    if (!status) regions_add(placed(kind_of(pool, flags), *memory, size));
    return status;
}

static uint32_t region_allocate(hsa_region_t region, size_t size, void **memory) {
    uint32_t status = unwatched.hsa_memory_allocate(region, size, memory);
    if (!status) regions_add(placed(kind_of((hsa_amd_memory_pool_t){region.handle}, 0), *memory, size));
    return status;
}

/* The region goes first, as another thread may get its address at once. */
static uint32_t release_with(uint32_t (*release)(void *), void *memory) {
    return AS_WRITER((regions_remove(ADDRESS(memory), ADDRESS(memory) + 1), release(memory)));
}

static uint32_t pool_free(void *memory) { return release_with(unwatched.hsa_amd_memory_pool_free, memory); }

static uint32_t region_free(void *memory) { return release_with(unwatched.hsa_memory_free, memory); }

static uint32_t allow_access(uint32_t count, hsa_agent_t *agents, void *flags, void *memory) {
    if (!agents || !regions_hold_device_memory(ADDRESS(memory)))
        return unwatched.hsa_amd_agents_allow_access(count, agents, flags, memory);
    writer_begin();
    for (uint32_t i = 0; i < count; i++)
        if (find_gpu(agents[i]))
            regions_set_access(ADDRESS(memory), ADDRESS(memory) + 1, find_gpu(agents[i]), true);
    uint32_t status = unwatched.hsa_amd_agents_allow_access(count, agents, flags, memory);
    writer_end();
    return status;
}

static uint32_t borrowed(uint32_t status, const void *start, size_t size, void **for_gpu, uint8_t hazard) {
    if (!status) regions_borrow(placed((Region){.handle = ADDRESS(*for_gpu), .hazard = hazard}, start, size));
    return status;
}

static uint32_t lock_memory(void *memory, size_t size, hsa_agent_t *agents, int32_t count, void **for_gpu) {
    uint32_t status = unwatched.hsa_amd_memory_lock(memory, size, agents, count, for_gpu);
    return borrowed(status, memory, size, for_gpu, ONCE_HOST_MEMORY);
}

static uint32_t lock_to_pool(void *memory, size_t size, hsa_agent_t *agents, int32_t count,
                             hsa_amd_memory_pool_t pool, uint32_t flags, void **for_gpu) {
    uint32_t status =
        unwatched.hsa_amd_memory_lock_to_pool(memory, size, agents, count, pool, flags, for_gpu);
    return borrowed(status, memory, size, for_gpu, ONCE_HOST_MEMORY);
}

static uint32_t return_with(uint32_t (*release)(void *), void *memory) {
    uint32_t status = release(memory);
    if (!status) regions_return(ADDRESS(memory));
    return status;
}

static uint32_t unlock_memory(void *memory) { return return_with(unwatched.hsa_amd_memory_unlock, memory); }

/* Where the driver moves pages, managed memory passes no other call. */
static uint32_t set_svm_attributes(void *memory, size_t size, void *attributes, size_t count) {
    regions_borrow_for_good(ADDRESS(memory), ADDRESS(memory) + size);
    return unwatched.hsa_amd_svm_attributes_set(memory, size, attributes, count);
}

/* Kernels can set signals, which the runtime keeps together in host memory. */
static uint32_t note_signal(uint32_t status, const hsa_signal_t *signal) {
    if (status) return status;
    uint64_t page = signal->handle & ~(PAGE_BYTES - 1);
    if (__atomic_load_n(&latest_signal_page, __ATOMIC_RELAXED) == page) return status;
    regions_borrow_for_good(page, page + PAGE_BYTES);
    __atomic_store_n(&latest_signal_page, page, __ATOMIC_RELAXED);
    return status;
}

static uint32_t create_signal(int64_t value, uint32_t count, void *consumers, hsa_signal_t *signal) {
    forget_finished_copies();
    return note_signal(unwatched.hsa_signal_create(value, count, consumers, signal), signal);
}

static uint32_t create_amd_signal(int64_t value, uint32_t count, void *consumers, uint64_t attributes,
                                  hsa_signal_t *signal) {
    forget_finished_copies();
    return note_signal(unwatched.hsa_amd_signal_create(value, count, consumers, attributes, signal), signal);
}

static void share(const void *memory, size_t size) {
    regions_add_hazard(ADDRESS(memory), ADDRESS(memory) + size, ONCE_SHARED_MEMORY);
}

static uint32_t export_memory(void *memory, size_t size, void *handle) {
    return AS_WRITER((share(memory, size), unwatched.hsa_amd_ipc_memory_create(memory, size, handle)));
}

static uint32_t export_dmabuf(void *memory, size_t size, void *file, void *offset) {
    return AS_WRITER(
        (share(memory, size), unwatched.hsa_amd_portable_export_dmabuf(memory, size, file, offset)));
}

static uint32_t export_dmabuf_with_flags(void *memory, size_t size, void *file, void *offset,
                                         uint64_t flags) {
    return AS_WRITER((share(memory, size),
                      unwatched.hsa_amd_portable_export_dmabuf_v2(memory, size, file, offset, flags)));
}

static uint32_t attach_memory(void *handle, size_t size, uint32_t count, void *agents, void **memory) {
    uint32_t status = unwatched.hsa_amd_ipc_memory_attach(handle, size, count, agents, memory);
    return status ?: borrowed(status, *memory, size, memory, ONCE_SHARED_MEMORY);
}

static uint32_t detach_memory(void *memory) {
    return return_with(unwatched.hsa_amd_ipc_memory_detach, memory);
}

static uint32_t map_interop(uint32_t count, void *agents, int32_t handle, uint32_t flags, size_t *size,
                            void **memory, void *metadata_size, void *metadata) {
    uint32_t status = unwatched.hsa_amd_interop_map_buffer(count, agents, handle, flags, size, memory,
                                                           metadata_size, metadata);
    return status ?: borrowed(status, *memory, *size, memory, ONCE_SHARED_MEMORY);
}

static uint32_t unmap_interop(void *memory) {
    return return_with(unwatched.hsa_amd_interop_unmap_buffer, memory);
}

static uint32_t reserved(uint32_t status, void **start, size_t size) {
    if (!status) regions_reserve(ADDRESS(*start), ADDRESS(*start) + size);
    return status;
}

static uint32_t reserve(void **start, size_t size, uint64_t wanted, uint64_t flags) {
    return reserved(unwatched.hsa_amd_vmem_address_reserve(start, size, wanted, flags), start, size);
}

static uint32_t reserve_aligned(void **start, size_t size, uint64_t wanted, uint64_t alignment,
                                uint64_t flags) {
    return reserved(unwatched.hsa_amd_vmem_address_reserve_align(start, size, wanted, alignment, flags),
                    start, size);
}

static uint32_t unreserve(void *start, size_t size) {
    regions_unreserve(ADDRESS(start));
    return unwatched.hsa_amd_vmem_address_free(start, size);
}

static uint32_t create_handle(hsa_amd_memory_pool_t pool, size_t size, uint32_t type, uint64_t flags,
                              uint64_t *handle) {
    uint32_t status = unwatched.hsa_amd_vmem_handle_create(pool, size, type, flags, handle);
    if (!status) regions_note_handle(*handle, kind_of(pool, flags));
    return status;
}

static uint32_t export_handle(void *file, uint64_t handle, uint64_t flags) {
    return AS_WRITER(
        (regions_share_handle(handle), unwatched.hsa_amd_vmem_export_shareable_handle(file, handle, flags)));
}

static uint32_t import_handle(int32_t file, uint64_t *handle) {
    uint32_t status = unwatched.hsa_amd_vmem_import_shareable_handle(file, handle);
    if (!status) regions_note_handle(*handle, (Region){.hazard = ONCE_SHARED_MEMORY});
    return status;
}

static uint32_t map_handle(void *start, size_t size, size_t offset, uint64_t handle, uint64_t flags) {
    uint32_t status = unwatched.hsa_amd_vmem_map(start, size, offset, handle, flags);
    if (!status) regions_map_handle(handle, ADDRESS(start), ADDRESS(start) + size);
    return status;
}

static uint32_t unmap_handle(void *start, size_t size) {
    writer_begin();
    uint32_t status = unwatched.hsa_amd_vmem_unmap(start, size);
    if (!status) regions_remove(ADDRESS(start), ADDRESS(start) + size);
    writer_end();
    return status;
}

static uint32_t set_access(void *start, size_t size, hsa_amd_memory_access_desc_t *grants, size_t count) {
    writer_begin();
    uint32_t status = unwatched.hsa_amd_vmem_set_access(start, size, grants, count);
    for (size_t i = 0; !status && i < count; i++) {
        const Gpu *gpu = find_gpu(grants[i].agent_handle);
        if (gpu) regions_set_access(ADDRESS(start), ADDRESS(start) + size, gpu, grants[i].permissions);
    }
    writer_end();
    return status;
}

static uint32_t follow_code_object(hsa_executable_t executable, hsa_loaded_code_object_t loaded,
                                   void *is_loaded) {
    (void)executable;
    code_object_record_t extent = {0};
    const Gpu *gpu = locate_code_object(loaded, &extent);
    uint64_t start = extent.load_base, end = start + extent.load_size;
    if (!*(bool *)is_loaded) regions_remove(start, end);
    else if (end > start)
        regions_add(
            (Region){start, end, .gpu = gpu, .hazard = gpu ? 0 : ONCE_HOST_MEMORY, .is_readable = gpu});
    return HSA_STATUS_SUCCESS;
}

static void follow_executable(hsa_executable_t executable, bool is_loaded) {
    if (!probe.active) return;
    loader.hsa_ven_amd_loader_executable_iterate_loaded_code_objects(executable, follow_code_object,
                                                                     &is_loaded);
}

static uint32_t freeze_executable(hsa_executable_t executable, const char *options) {
    uint32_t status = unwatched.hsa_executable_freeze(executable, options);
    if (!status) follow_executable(executable, true);
    return status;
}

static uint32_t destroy_executable(hsa_executable_t executable) {
    return AS_WRITER((follow_executable(executable, false), unwatched.hsa_executable_destroy(executable)));
}

void replay_hook(void) {
    unwatched = hsa;
    latest_signal_page = 0;
    regions_reset();
    holds_reset();
    probe.may_replay = true;
    HOOK_BENEATH(hsa_amd_memory_pool_allocate, pool_allocate);
    HOOK_BENEATH(hsa_memory_allocate, region_allocate);
    HOOK_BENEATH(hsa_amd_memory_pool_free, pool_free);
    HOOK_BENEATH(hsa_memory_free, region_free);
    HOOK_BENEATH(hsa_amd_agents_allow_access, allow_access);
    HOOK_BENEATH(hsa_amd_memory_lock, lock_memory);
    HOOK_BENEATH(hsa_amd_memory_lock_to_pool, lock_to_pool);
    HOOK_BENEATH(hsa_amd_memory_unlock, unlock_memory);
    HOOK_BENEATH(hsa_amd_svm_attributes_set, set_svm_attributes);
    HOOK_BENEATH(hsa_signal_create, create_signal);
    HOOK_BENEATH(hsa_amd_signal_create, create_amd_signal);
    HOOK_BENEATH(hsa_amd_ipc_memory_create, export_memory);
    HOOK_BENEATH(hsa_amd_portable_export_dmabuf, export_dmabuf);
    HOOK_BENEATH(hsa_amd_portable_export_dmabuf_v2, export_dmabuf_with_flags);
    HOOK_BENEATH(hsa_amd_ipc_memory_attach, attach_memory);
    HOOK_BENEATH(hsa_amd_ipc_memory_detach, detach_memory);
    HOOK_BENEATH(hsa_amd_interop_map_buffer, map_interop);
    HOOK_BENEATH(hsa_amd_interop_unmap_buffer, unmap_interop);
    HOOK_BENEATH(hsa_amd_vmem_address_reserve, reserve);
    HOOK_BENEATH(hsa_amd_vmem_address_reserve_align, reserve_aligned);
    HOOK_BENEATH(hsa_amd_vmem_address_free, unreserve);
    HOOK_BENEATH(hsa_amd_vmem_handle_create, create_handle);
    HOOK_BENEATH(hsa_amd_vmem_export_shareable_handle, export_handle);
    HOOK_BENEATH(hsa_amd_vmem_import_shareable_handle, import_handle);
    HOOK_BENEATH(hsa_amd_vmem_map, map_handle);
    HOOK_BENEATH(hsa_amd_vmem_unmap, unmap_handle);
    HOOK_BENEATH(hsa_amd_vmem_set_access, set_access);
    HOOK_BENEATH(hsa_executable_freeze, freeze_executable);
    HOOK_BENEATH(hsa_executable_destroy, destroy_executable);
    writers_hook();
    replay_hook_hip_stores();
}
