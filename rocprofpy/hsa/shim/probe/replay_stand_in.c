/* HIP copies to the host, and fills host memory, with kernels of its own. Such memory cannot be restored, but
 * these kernels only write it. So their first run is the true one, and the others write to a stand-in. */
#include <string.h>

#include "replay.h"

#define LARGEST_TARGET (64 * MIB)

static void release(Room *room) {
    if (room->bytes) unwatched.hsa_amd_memory_pool_free(room->bytes);
    *room = (Room){0};
}

static bool make_room(Room *room, const Gpu *gpu, hsa_amd_memory_pool_t pool, uint64_t size) {
    if (size <= room->size) return true;
    release(room);
    hsa_agent_t agent = gpu->agent;
    void *bytes;
    if (unwatched.hsa_amd_memory_pool_allocate(pool, size, 0, &bytes)) return false;
    *room = (Room){bytes, size};
    if (unwatched.hsa_amd_agents_allow_access(1, &agent, NULL, bytes)) release(room);
    return room->bytes;
}

/* `target` goes from the kernel's pointer to the end of its region, and has that argument's offset. */
void *stand_in_for(StandIn *stand_in, const Gpu *gpu, Span target, const char *arguments, uint64_t size) {
    if (target.size > LARGEST_TARGET ||
        !make_room(&stand_in->target, gpu, probe.system_pool, target.size + PAGE_BYTES) ||
        !make_room(&stand_in->arguments, gpu, probe.kernarg_pool, size + PAGE_BYTES))
        return NULL;
    uint64_t *words = memcpy(stand_in->arguments.bytes, arguments, size);
    uint64_t moved_to = (uint64_t)stand_in->target.bytes + target.address % PAGE_BYTES;
    /* Its end may be an argument too. The source of a copy comes before it, and stays. */
    for (size_t i = target.offset / sizeof *words; i < size / sizeof *words; i++)
        if (words[i] - target.address <= target.size) words[i] += moved_to - target.address;
    return words;
}

void stand_in_release(StandIn *stand_in) {
    release(&stand_in->target);
    release(&stand_in->arguments);
}
