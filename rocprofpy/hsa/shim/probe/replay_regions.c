/* The table of the memory that kernels can reach.
 *
 * Allocated regions come from the runtime and never overlap. Borrowed ones are the host's or another
 * process's own, and may. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "replay.h"

#define FOR_EACH_REGION(region, list) \
    for (Region *region = (list)->items; region < (list)->items + (list)->count; region++)

static struct {
    pthread_mutex_t lock;
    Regions allocated, borrowed, reservations;
    Map handles; /* of virtual memory -> a Region that says what it is */
    bool reaches_all_host_memory;
    uint8_t blind_spot; /* a reason why nothing can be shown safe any more */
} table;

static void lock(void) { pthread_mutex_lock(&table.lock); }

static void unlock(void) { pthread_mutex_unlock(&table.lock); }

void regions_reset(void) {
    free(table.allocated.items);
    free(table.borrowed.items);
    free(table.reservations.items);
    map_free(&table.handles);
    table = (__typeof__(table)){.lock = PTHREAD_MUTEX_INITIALIZER, .handles.value_bytes = sizeof(Region)};
    hsa.hsa_system_get_info(HSA_AMD_SYSTEM_INFO_SVM_ACCESSIBLE_BY_DEFAULT, &table.reaches_all_host_memory);
}

Region *first_region_from(const Regions *regions, uint64_t address) {
    size_t low = 0;
    for (size_t high = regions->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (regions->items[middle].family_end < address) low = middle + 1;
        else high = middle;
    }
    return regions->items + low;
}

static Region *end_of(const Regions *regions) { return regions->items + regions->count; }

static Region *first_after(const Regions *regions, uint64_t address) {
    Region *region = first_region_from(regions, address);
    while (region < end_of(regions) && region->end <= address) region++;
    return region;
}

Region *region_holding(const Regions *regions, uint64_t address) {
    Region *region = first_after(regions, address);
    return region < end_of(regions) && region->start <= address ? region : NULL;
}

static void erase(Regions *regions, uint64_t start, uint64_t end) {
    Region *first = first_after(regions, start), *last = first;
    while (last < end_of(regions) && last->start < end) last++;
    if (last == first) return;
    memmove(first, last, (end_of(regions) - last) * sizeof *last);
    regions->count -= last - first;
}

static Region by_itself(Region region) {
    region.family_start = region.start;
    region.family_end = region.end;
    return region;
}

static bool append(Regions *regions, Region region) {
    if (APPEND(regions, region)) return true;
    table.blind_spot = ONCE_NOT_SAVED;
    return false;
}

static void insert(Regions *regions, Region region) {
    erase(regions, region.start, region.end);
    size_t place = regions->count ? (size_t)(first_after(regions, region.start) - regions->items) : 0;
    if (!append(regions, region)) return;
    memmove(regions->items + place + 1, regions->items + place, (regions->count - 1 - place) * sizeof region);
    regions->items[place] = region;
}

void regions_add(Region region) {
    lock();
    insert(&table.allocated, by_itself(region));
    unlock();
}

void regions_remove(uint64_t start, uint64_t end) {
    lock();
    erase(&table.allocated, start, end);
    unlock();
}

bool regions_hold_device_memory(uint64_t address) {
    lock();
    const Region *region = region_holding(&table.allocated, address);
    bool is_device = region && region->gpu;
    unlock();
    return is_device;
}

uint64_t regions_bytes_of(const Gpu *gpu) {
    uint64_t bytes = 0;
    lock();
    FOR_EACH_REGION(region, &table.allocated) bytes += region->gpu == gpu ? region->end - region->start : 0;
    unlock();
    return bytes;
}

/* What holds for one mapping of virtual memory holds for the others, and for those to come. */
static void spread_over_handle(Region changed) {
    Region *kind = changed.handle ? map_find(&table.handles, changed.handle) : NULL;
    if (!kind || (kind->hazard == changed.hazard && kind->has_peers == changed.has_peers)) return;
    kind->hazard = changed.hazard;
    kind->has_peers = changed.has_peers;
    FOR_EACH_REGION(region, &table.allocated) {
        if (region->handle != changed.handle) continue;
        region->hazard = changed.hazard;
        region->has_peers = changed.has_peers;
    }
}

void regions_add_hazard(uint64_t start, uint64_t end, uint8_t hazard) {
    lock();
    Regions *all = &table.allocated;
    for (Region *region = first_after(all, start); region < end_of(all) && region->start < end; region++) {
        region->hazard = region->hazard ?: hazard;
        region->is_readable &= hazard != ONCE_HOST_MEMORY;
        spread_over_handle(*region);
    }
    unlock();
}

void regions_set_access(uint64_t start, uint64_t end, const Gpu *gpu, bool is_allowed) {
    lock();
    Regions *all = &table.allocated;
    for (Region *region = first_after(all, start); region < end_of(all) && region->start < end; region++) {
        if (region->gpu == gpu) region->is_readable = is_allowed;
        else region->has_peers |= is_allowed;
        spread_over_handle(*region);
    }
    unlock();
}

void regions_borrow(Region region) {
    lock();
    append(&table.borrowed, region);
    unlock();
}

/* For host memory whose end nothing tells us of. */
void regions_borrow_for_good(uint64_t start, uint64_t end) {
    lock();
    bool is_known = false;
    FOR_EACH_REGION(region, &table.borrowed)
    is_known |= !region->handle && region->start <= start && end <= region->end;
    if (!is_known) append(&table.borrowed, (Region){.start = start, .end = end, .hazard = ONCE_HOST_MEMORY});
    unlock();
}

/* Of several that start there, the smallest goes. */
void regions_return(uint64_t start) {
    lock();
    Region *chosen = NULL;
    FOR_EACH_REGION(region, &table.borrowed)
    if (region->handle && region->start == start && (!chosen || region->end < chosen->end)) chosen = region;
    if (chosen) *chosen = table.borrowed.items[--table.borrowed.count];
    unlock();
}

void regions_reserve(uint64_t start, uint64_t end) {
    lock();
    insert(&table.reservations, by_itself((Region){.start = start, .end = end}));
    unlock();
}

void regions_unreserve(uint64_t start) {
    lock();
    erase(&table.reservations, start, start + 1);
    unlock();
}

void regions_note_handle(uint64_t handle, Region kind) {
    lock();
    Region *known = map_insert(&table.handles, handle);
    if (known) *known = kind;
    unlock();
}

void regions_share_handle(uint64_t handle) {
    lock();
    spread_over_handle((Region){.handle = handle, .hazard = ONCE_SHARED_MEMORY});
    unlock();
}

/* Kernels index from one mapping into the next, so a reservation is reached as a whole. */
void regions_map_handle(uint64_t handle, uint64_t start, uint64_t end) {
    lock();
    const Region *kind = map_find(&table.handles, handle);
    const Region *reservation = region_holding(&table.reservations, start);
    Region region = kind ? *kind : (Region){.hazard = ONCE_UNKNOWN_MEMORY};
    region.start = start;
    region.end = end;
    region.family_start = reservation ? reservation->start : start;
    region.family_end = reservation ? reservation->end : end;
    region.handle = handle;
    region.is_readable = false;
    insert(&table.allocated, region);
    unlock();
}

void regions_note_unseen_work(void) {
    lock();
    table.blind_spot = ONCE_UNSEEN_WORK;
    unlock();
}

bool another_gpu_is_used(const Gpu *gpu) {
    FOR_EACH_GPU(other)
        if (other != gpu && __atomic_load_n(&other->has_had_queue, __ATOMIC_RELAXED)) return true;
    return false;
}

/* With XNACK, a kernel reaches whatever the process has mapped. */
static bool add_host_mappings(Regions *regions) {
    FILE *file = fopen("/proc/self/maps", "re");
    bool is_whole = file;
    Region region = {.hazard = ONCE_HOST_MEMORY};
    for (char access; is_whole && fscanf(file, "%" SCNx64 "-%" SCNx64 " %c%*[^\n]", &region.start,
                                         &region.end, &access) == 3;)
        is_whole = access != 'r' || (int64_t)region.start < 0 || APPEND(regions, region);
    if (file) fclose(file);
    return is_whole;
}

static int by_start(const void *first, const void *second) {
    uint64_t a = ((const Region *)first)->start, b = ((const Region *)second)->start;
    return (a > b) - (a < b);
}

static void sort_and_part(Regions *regions) {
    if (regions->count) qsort(regions->items, regions->count, sizeof(Region), by_start);
    size_t kept = 0;
    uint64_t covered = 0;
    FOR_EACH_REGION(region, regions) {
        if (region->end <= covered) continue;
        if (region->start < covered) region->start = covered;
        covered = region->end;
        regions->items[kept++] = by_itself(*region);
    }
    regions->count = kept;
}

uint8_t regions_take_map(const Gpu *gpu, MemoryMap *map) {
    map->allocated.count = map->borrowed.count = 0;
    bool is_whole = true, peers_are_busy = another_gpu_is_used(gpu);
    lock();
    FOR_EACH_REGION(region, &table.allocated) {
        Region seen = *region;
        if (!seen.hazard && (seen.gpu != gpu || (seen.has_peers && peers_are_busy)))
            seen.hazard = ONCE_PEER_MEMORY;
        is_whole &= APPEND(&map->allocated, seen);
    }
    FOR_EACH_REGION(region, &table.borrowed) {
        Region alias = {.start = region->handle, .hazard = region->hazard};
        alias.end = alias.start + (region->end - region->start);
        is_whole &= APPEND(&map->borrowed, *region) && (!alias.start || APPEND(&map->borrowed, alias));
    }
    uint8_t blind_spot = table.blind_spot;
    unlock();
    if (table.reaches_all_host_memory) is_whole &= add_host_mappings(&map->borrowed);
    sort_and_part(&map->borrowed);
    return is_whole ? blind_spot : ONCE_NOT_SAVED;
}
