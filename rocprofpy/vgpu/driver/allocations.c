#include "driver/allocations.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "driver/machine.h"
#include "fault.h"

enum { PAGE_SHIFT = 12 };
#define DOORBELL_OFFSETS (1ull << 60)

typedef struct {
    Gpu *owner; /* NULL in a free slot */
    uint64_t address, size, usable_size;
    uint32_t handle, flags;
    uint32_t mapped_gpus; /* a bit for each */
    uint32_t next_free;
    /* Until the host maps a buffer, its bytes lie apart, so that its address stays unreadable. */
    bool lies_apart;
    uint8_t *bytes;
} Allocation;

/* The lock guards only this table and is never held while waiting for a GPU. A handle is an index + 1. */
static struct {
    pthread_mutex_t lock;
    Allocation *slots;
    uint32_t count, capacity, first_free;
} table = {.lock = PTHREAD_MUTEX_INITIALIZER};

static _Thread_local uint64_t latest_handle;

void allocations_forget(void) { table = (__typeof__(table)){.lock = PTHREAD_MUTEX_INITIALIZER}; }

static Allocation *find(uint64_t handle) {
    return handle - 1 < table.count && table.slots[handle - 1].owner ? &table.slots[handle - 1] : NULL;
}

static bool look_up(uint64_t handle, Allocation *copy) {
    pthread_mutex_lock(&table.lock);
    const Allocation *found = find(handle);
    if (found) *copy = *found;
    pthread_mutex_unlock(&table.lock);
    return found;
}

static uint64_t insert(const Allocation *allocation) {
    pthread_mutex_lock(&table.lock);
    uint32_t handle = table.first_free;
    if (handle) {
        table.first_free = table.slots[handle - 1].next_free;
    } else {
        if (table.count == table.capacity) {
            table.capacity = table.capacity * 2 + 64;
            table.slots = reallocate(table.slots, table.capacity * sizeof *table.slots);
        }
        handle = ++table.count;
    }
    table.slots[handle - 1] = *allocation;
    table.slots[handle - 1].handle = handle;
    pthread_mutex_unlock(&table.lock);
    return handle;
}

static void *map_zeroes(void *address, size_t size, int protection, int fixed) {
    void *bytes = mmap(address, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | fixed, -1, 0);
    if (bytes != MAP_FAILED) madvise(bytes, size, MADV_DONTFORK);
    return bytes;
}

static void return_vram(const Allocation *allocation) {
    if (allocation->flags & KFD_MEMORY_VRAM) allocation->owner->vram_in_use -= allocation->size;
}

int allocation_create(KfdAllocate *request) {
    Gpu *gpu = gpu_with_id(request->gpu_id);
    if (!gpu || !request->size) return -EINVAL;
    Allocation allocation = {
        .owner = gpu,
        .address = request->address,
        /* A ring reserves twice its size, to be mapped twice. The second copy is never used. */
        .size = request->flags & KFD_MEMORY_AQL_RING ? request->size / 2 : request->size,
        .flags = request->flags,
        .lies_apart = !(request->flags & KFD_MEMORY_USERPTR),
        .bytes = (uint8_t *)request->mmap_offset,
    };
    bool fits = !(allocation.flags & KFD_MEMORY_VRAM) ||
                (gpu->vram_in_use += allocation.size) <= gpu->description.memory_bytes;
    if (fits && allocation.lies_apart)
        allocation.bytes = map_zeroes(NULL, allocation.size, PROT_READ | PROT_WRITE, 0);
    if (!fits || allocation.bytes == MAP_FAILED) {
        return_vram(&allocation);
        return -ENOMEM;
    }
    /* Huge pages spare the host most of its page faults and TLB misses. */
    if (allocation.flags & KFD_MEMORY_VRAM) madvise(allocation.bytes, allocation.size, MADV_HUGEPAGE);
    allocation.usable_size = allocation.size;
    request->handle = latest_handle = insert(&allocation);
    request->mmap_offset = request->handle << PAGE_SHIFT;
    return 0;
}

static void set_mapped_on(Gpu *gpu, const Allocation *allocation, bool mapped) {
    gpu_pause(gpu);
    if (mapped) {
        unsigned access = ACCESS_READ | (allocation->flags & KFD_MEMORY_WRITABLE ? ACCESS_WRITE : 0) |
                          (allocation->flags & KFD_MEMORY_EXECUTABLE ? ACCESS_EXECUTE : 0) |
                          (allocation->lies_apart ? 0 : ACCESS_BY_HOST);
        Mapping mapping = {
            .address = allocation->address,
            .size = allocation->usable_size,
            .bytes = allocation->bytes,
            .access = access,
            .handle = allocation->handle,
        };
        address_space_insert(&gpu->memory, &mapping);
    } else {
        gpu_stop_queues_in(gpu, allocation->address, allocation->size);
        address_space_remove(&gpu->memory, allocation->address);
    }
    gpu_resume(gpu);
}

int allocation_set_mapped(KfdMap *request, bool mapped) {
    for (; request->done < request->count; request->done++) {
        Gpu *gpu = gpu_with_id(request->gpu_ids[request->done]);
        pthread_mutex_lock(&table.lock);
        Allocation *found = gpu ? find(request->handle) : NULL;
        Allocation before = found ? *found : (Allocation){0};
        if (found)
            found->mapped_gpus = (found->mapped_gpus & ~(1u << gpu->index)) | (uint32_t)mapped << gpu->index;
        pthread_mutex_unlock(&table.lock);
        if (!found) return -EINVAL;
        if ((before.mapped_gpus >> gpu->index & 1) != mapped) set_mapped_on(gpu, &before, mapped);
    }
    return 0;
}

void allocation_trim_latest(uint64_t address, uint64_t size) {
    pthread_mutex_lock(&table.lock);
    Allocation *found = find(latest_handle);
    bool is_it = found && found->address == address && size < found->size;
    uint32_t gpus = is_it ? found->mapped_gpus : 0;
    if (is_it) found->usable_size = size;
    pthread_mutex_unlock(&table.lock);
    for (; gpus; gpus &= gpus - 1) {
        Gpu *gpu = machine.gpus[__builtin_ctz(gpus)];
        gpu_pause(gpu);
        search_mappings(&gpu->memory, address)->size = size;
        gpu_resume(gpu);
    }
}

int allocation_free(uint64_t handle) {
    Allocation allocation;
    if (!look_up(handle, &allocation)) return -EINVAL;
    for (unsigned i = 0; i < machine.gpu_count; i++)
        if (allocation.mapped_gpus >> i & 1) set_mapped_on(machine.gpus[i], &allocation, false);
    if (allocation.flags & KFD_MEMORY_DOORBELL) gpu_set_doorbells(allocation.owner, NULL);
    if (allocation.lies_apart) munmap(allocation.bytes, allocation.size);
    return_vram(&allocation);

    pthread_mutex_lock(&table.lock);
    table.slots[handle - 1] = (Allocation){.next_free = table.first_free};
    table.first_free = handle;
    pthread_mutex_unlock(&table.lock);
    return 0;
}

void *allocation_bytes(uint64_t handle) {
    Allocation allocation;
    return look_up(handle, &allocation) ? allocation.bytes : NULL;
}

uint64_t doorbell_file_offset(const Gpu *gpu) { return DOORBELL_OFFSETS | (uint64_t)gpu->index << 32; }

/* ROCr maps a buffer right after it allocates it, so there is nothing to carry over. */
static void move_to_host(uint64_t handle, void *bytes) {
    pthread_mutex_lock(&table.lock);
    Allocation *allocation = find(handle);
    if (!allocation || !allocation->lies_apart || allocation->mapped_gpus)
        fault("the host mapped a buffer that was already in use, which is not simulated");
    munmap(allocation->bytes, allocation->size);
    allocation->bytes = bytes;
    allocation->lies_apart = false;
    pthread_mutex_unlock(&table.lock);
}

void *map_device_file(void *address, size_t size, int protection, int flags, off_t offset) {
    void *bytes = map_zeroes(address, size, protection, flags & MAP_FIXED);
    if (bytes == MAP_FAILED || protection == PROT_NONE) return bytes;
    if (offset & DOORBELL_OFFSETS) {
        memset(bytes, 0xff, size);
        gpu_set_doorbells(machine.gpus[offset >> 32 & (MAX_GPUS - 1)], bytes);
    } else {
        move_to_host(offset >> PAGE_SHIFT, bytes);
    }
    return bytes;
}
