#include "driver/allocations.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "driver/buffer_files.h"
#include "driver/machine.h"
#include "fault.h"

enum { NO_FILE = -1 };
#define DOORBELL_OFFSETS (1ull << 60)

typedef struct {
    Gpu *owner; /* NULL in a free slot */
    uint64_t address, size, usable_size;
    uint32_t handle, flags;
    uint32_t mapped_gpus; /* a bit for each */
    uint32_t next_free;
    /* Until the host maps a buffer, its bytes lie apart, so that its address stays unreadable. */
    bool lies_apart;
    bool is_imported, may_hold_data;
    int file; /* NO_FILE until it is shared: the host gives huge pages to private memory alone */
    uint8_t *bytes;
} Allocation;

/* The lock guards only this table and is never held while waiting for a GPU. A handle is an index + 1. */
static struct {
    pthread_mutex_t lock;
    Allocation *slots;
    uint32_t count, capacity, first_free;
} table = {.lock = PTHREAD_MUTEX_INITIALIZER};

static _Thread_local uint64_t latest_handle;

void allocations_forget(void) {
    for (uint32_t i = 0; i < table.count; i++)
        if (table.slots[i].owner && table.slots[i].file != NO_FILE) close(table.slots[i].file);
    table = (__typeof__(table)){.lock = PTHREAD_MUTEX_INITIALIZER};
}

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

static void *map_file(int file, void *address, size_t size, int protection, int fixed) {
    void *bytes = mmap(address, size, protection, MAP_SHARED | fixed, file, 0);
    if (bytes != MAP_FAILED) madvise(bytes, size, MADV_DONTFORK);
    return bytes;
}

/* Huge pages spare the host most of its page faults and TLB misses. */
static void prefer_huge_pages(const Allocation *allocation) {
    if (allocation->flags & KFD_MEMORY_VRAM) madvise(allocation->bytes, allocation->size, MADV_HUGEPAGE);
}

static void return_vram(const Allocation *allocation) {
    if ((allocation->flags & KFD_MEMORY_VRAM) && !allocation->is_imported)
        allocation->owner->vram_in_use -= allocation->size;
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
        .file = NO_FILE,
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
    prefer_huge_pages(&allocation);
    allocation.usable_size = allocation.size;
    request->handle = latest_handle = insert(&allocation);
    request->mmap_offset = allocation_file_offset(request->handle);
    return 0;
}

static bool is_one_gpus_own(const Allocation *allocation) {
    return (allocation->flags & KFD_MEMORY_VRAM) && allocation->file == NO_FILE && machine.gpu_count == 1;
}

static void set_mapped_on(Gpu *gpu, const Allocation *allocation, bool mapped) {
    bool is_pinned =
        (allocation->flags & KFD_MEMORY_USERPTR) && allocation->address != (uint64_t)allocation->bytes;
    gpu_pause(gpu);
    if (mapped) {
        unsigned access = ACCESS_READ | (allocation->flags & KFD_MEMORY_WRITABLE ? ACCESS_WRITE : 0) |
                          (allocation->flags & KFD_MEMORY_EXECUTABLE ? ACCESS_EXECUTE : 0) |
                          (is_one_gpus_own(allocation) ? 0 : ACCESS_BY_OTHERS);
        Mapping mapping = {
            .address = allocation->address,
            .size = allocation->usable_size,
            .bytes = allocation->bytes,
            .access = access,
            .handle = allocation->handle,
        };
        address_space_insert(&gpu->memory, &mapping);
        mapping.address = (uint64_t)mapping.bytes;
        mapping.access &= ~ACCESS_EXECUTE;
        if (is_pinned) address_space_pin(&gpu->memory, &mapping);
    } else {
        if (is_pinned) address_space_unpin(&gpu->memory, allocation->handle);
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
        if (found) {
            found->mapped_gpus = (found->mapped_gpus & ~(1u << gpu->index)) | (uint32_t)mapped << gpu->index;
            found->may_hold_data = true;
        }
        pthread_mutex_unlock(&table.lock);
        if (!found) return -EINVAL;
        if ((before.mapped_gpus >> gpu->index & 1) != mapped) set_mapped_on(gpu, &before, mapped);
    }
    return 0;
}

int allocation_map_part(uint64_t handle, Gpu *gpu, uint64_t offset, uint64_t size, uint64_t address) {
    Allocation allocation;
    if (!look_up(handle, &allocation) || offset >= allocation.size || size > allocation.size - offset)
        return -EINVAL;
    Mapping mapping = {
        .address = address,
        .size = size,
        .bytes = allocation.bytes + offset,
        .access = ACCESS_READ | ACCESS_WRITE | ACCESS_EXECUTE | ACCESS_BY_OTHERS,
        .handle = handle,
    };
    gpu_pause(gpu);
    bool is_free = address_space_is_free(&gpu->memory, address, size);
    if (is_free) address_space_insert(&gpu->memory, &mapping);
    gpu_resume(gpu);
    return is_free ? 0 : -EINVAL;
}

int allocation_unmap_part(uint64_t handle, Gpu *gpu, uint64_t address) {
    gpu_pause(gpu);
    const Mapping *mapping = search_mappings(&gpu->memory, address);
    bool is_there = mapping && mapping->handle == handle;
    if (is_there) address_space_remove(&gpu->memory, address);
    gpu_resume(gpu);
    return is_there ? 0 : -ENOENT;
}

static void unmap_every_part(Gpu *gpu, uint64_t handle) {
    gpu_pause(gpu);
    AddressSpace *memory = &gpu->memory;
    for (uint32_t i = memory->count; i-- > 0;)
        if (memory->mappings[i].handle == handle) address_space_remove(memory, memory->mappings[i].address);
    gpu_resume(gpu);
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
    for (unsigned i = 0; i < machine.gpu_count; i++) {
        if (allocation.mapped_gpus >> i & 1) set_mapped_on(machine.gpus[i], &allocation, false);
        if (allocation.is_imported) unmap_every_part(machine.gpus[i], handle);
    }
    if (allocation.flags & KFD_MEMORY_DOORBELL) gpu_set_doorbells(allocation.owner, NULL);
    if (allocation.lies_apart) munmap(allocation.bytes, allocation.size);
    if (allocation.file != NO_FILE) close(allocation.file);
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

/* The bytes keep their address, so nothing that points at them changes. Every GPU must be paused. */
static void move_into_file(Allocation *allocation) {
    BufferLabel label = {
        .size = allocation->size,
        .gpu_id = allocation->owner->description.gpu_id,
        .flags = allocation->flags,
    };
    int file = buffer_file_create(label, allocation->may_hold_data ? allocation->bytes : NULL);
    if (file < 0 ||
        map_file(file, allocation->bytes, allocation->size, PROT_READ | PROT_WRITE, MAP_FIXED) == MAP_FAILED)
        fault("a buffer of %zu bytes cannot be shared: %m", (size_t)allocation->size);
    allocation->file = file;
    for (uint32_t gpus = allocation->mapped_gpus; gpus; gpus &= gpus - 1) {
        Mapping *mapping = search_mappings(&machine.gpus[__builtin_ctz(gpus)]->memory, allocation->address);
        if (mapping) mapping->access |= ACCESS_BY_OTHERS;
    }
}

int allocation_file(uint64_t handle) {
    Allocation allocation;
    if (!look_up(handle, &allocation)) return -EINVAL;
    if (allocation.flags & (KFD_MEMORY_USERPTR | KFD_MEMORY_DOORBELL)) return -EPERM;
    if (allocation.file != NO_FILE) return allocation.file;

    for (unsigned i = 0; i < machine.gpu_count; i++) gpu_pause(machine.gpus[i]);
    pthread_mutex_lock(&table.lock);
    Allocation *found = find(handle);
    if (found && found->file == NO_FILE) move_into_file(found);
    int file = found ? found->file : -EINVAL;
    pthread_mutex_unlock(&table.lock);
    for (unsigned i = 0; i < machine.gpu_count; i++) gpu_resume(machine.gpus[i]);
    return file;
}

int allocation_import(int file, uint64_t address, uint64_t *handle) {
    BufferLabel label;
    if (!buffer_file_read_label(file, &label) || !gpu_with_id(label.gpu_id)) return -EINVAL;
    Allocation allocation = {
        .owner = gpu_with_id(label.gpu_id),
        .address = address,
        .size = label.size,
        .usable_size = label.size,
        .flags = label.flags,
        .lies_apart = true,
        .is_imported = true,
        .file = buffer_file_copy(file),
        .bytes = map_file(file, NULL, label.size, PROT_READ | PROT_WRITE, 0),
    };
    if (allocation.file < 0 || allocation.bytes == MAP_FAILED)
        fault("a buffer of %zu bytes cannot be imported: %m", (size_t)label.size);
    *handle = insert(&allocation);
    return 0;
}

uint64_t allocation_file_offset(uint64_t handle) { return handle * PAGE_BYTES; }

uint64_t doorbell_file_offset(const Gpu *gpu) { return DOORBELL_OFFSETS | (uint64_t)gpu->index << 32; }

/* For a buffer that nothing has used yet, so that there is nothing to carry over. */
static void move_to_host(uint64_t handle, void *bytes) {
    pthread_mutex_lock(&table.lock);
    Allocation *allocation = find(handle);
    munmap(allocation->bytes, allocation->size);
    allocation->bytes = bytes;
    allocation->lies_apart = false;
    allocation->may_hold_data = true;
    prefer_huge_pages(allocation);
    pthread_mutex_unlock(&table.lock);
}

static void *map_doorbells(Gpu *gpu, void *address, size_t size, int protection, int fixed) {
    void *bytes = map_zeroes(address, size, protection, fixed);
    if (bytes == MAP_FAILED || protection == PROT_NONE) return bytes;
    memset(bytes, 0xff, size);
    gpu_set_doorbells(gpu, bytes);
    return bytes;
}

void *map_device_file(void *address, size_t size, int protection, int flags, off_t offset) {
    int fixed = flags & MAP_FIXED;
    if (offset & DOORBELL_OFFSETS)
        return map_doorbells(machine.gpus[offset >> 32 & (MAX_GPUS - 1)], address, size, protection, fixed);
    uint64_t handle = offset / PAGE_BYTES;
    Allocation allocation = {0};
    bool is_private = !look_up(handle, &allocation) || allocation.file == NO_FILE;
    if (is_private && protection == PROT_NONE) return map_zeroes(address, size, protection, fixed);
    /* The usual case: ROCr maps a buffer right after it allocates it. */
    if (is_private && allocation.lies_apart && !allocation.may_hold_data) {
        void *bytes = map_zeroes(address, size, protection, fixed);
        if (bytes != MAP_FAILED) move_to_host(handle, bytes);
        return bytes;
    }
    int file = allocation_file(handle);
    if (file >= 0) return map_file(file, address, size, protection, fixed);
    errno = -file;
    return MAP_FAILED;
}
