/* Moves device memory to the host and back with the GPU's copy engines, some pieces at a time, so that the
 * host works on one while the next is on its way. */
#include <sched.h>
#include <sys/mman.h>

#include "replay.h"

#define STAGING_BYTES (TRANSFERS_AT_ONCE * PIECE_BYTES)
#define SPIN_TIME (200 * MICROSECOND)
#define PATIENCE_WITH_READS (60 * SECOND)

/* Whole huge pages, as yet with no access. A child gets none of them. */
char *reserve_host_memory(uint64_t size) {
    size += -size % HUGE_PAGE_BYTES;
    char *mapped = mmap(NULL, size + HUGE_PAGE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED) return NULL;
    uint64_t before = -(uint64_t)mapped % HUGE_PAGE_BYTES;
    if (before) munmap(mapped, before);
    munmap(mapped + before + size, HUGE_PAGE_BYTES - before);
    madvise(mapped + before, size, MADV_HUGEPAGE);
    madvise(mapped + before, size, MADV_DONTFORK);
    return mapped + before;
}

static bool pin_staging(Transfers *transfers) {
    hsa_agent_t agent = transfers->gpu->agent;
    char *staging = transfers->staging = reserve_host_memory(STAGING_BYTES);
    if (!staging) return false;
    void *for_gpu;
    if (mprotect(staging, STAGING_BYTES, PROT_READ | PROT_WRITE) ||
        unwatched.hsa_amd_memory_lock(staging, STAGING_BYTES, &agent, 1, &for_gpu)) {
        munmap(staging, STAGING_BYTES);
        return false;
    }
    transfers->staging_for_gpu = for_gpu;
    return true;
}

void back_off(uint64_t since) {
    uint64_t waited = monotonic_time() - since;
    if (waited < SPIN_TIME) sched_yield();
    else sleep_for(waited / 8 < MILLISECOND ? waited / 8 : MILLISECOND);
}

bool transfers_open(Transfers *transfers, const Gpu *gpu) {
    if (transfers->gpu) return !transfers->failed;
    transfers->gpu = gpu;
    transfers->failed = !pin_staging(transfers);
    for (int i = 0; i < TRANSFERS_AT_ONCE; i++)
        if (unwatched.hsa_amd_signal_create(0, 0, NULL, HSA_AMD_SIGNAL_AMD_GPU_ONLY, &transfers->done[i]))
            transfers->failed = true;
    return !transfers->failed;
}

void transfers_close(Transfers *transfers) {
    if (!transfers->gpu || transfers->failed) return;
    for (int i = 0; i < TRANSFERS_AT_ONCE; i++) unwatched.hsa_signal_destroy(transfers->done[i]);
    unwatched.hsa_amd_memory_unlock(transfers->staging);
    munmap(transfers->staging, STAGING_BYTES);
}

/* A restore cannot be given up halfway, so only a read is. */
static void finish_oldest(Transfers *transfers) {
    uint32_t slot = transfers->finished++ % TRANSFERS_AT_ONCE;
    const Piece *piece = &transfers->pieces[slot];
    for (uint64_t since = monotonic_time(); !transfers->failed && signal_value(transfers->done[slot]) > 0;) {
        back_off(since);
        transfers->failed = piece->bytes && monotonic_time() - since > PATIENCE_WITH_READS;
    }
    if (piece->on_arrival && !transfers->failed) piece->on_arrival(piece, piece->data);
}

/* The offset of the next piece's room. */
static uint64_t next_room(const Transfers *transfers) {
    return transfers->started % TRANSFERS_AT_ONCE * PIECE_BYTES;
}

void *transfer_room(Transfers *transfers) {
    if (transfers->started - transfers->finished == TRANSFERS_AT_ONCE) finish_oldest(transfers);
    return transfers->staging + next_room(transfers);
}

static bool start(Transfers *transfers, Piece piece, void *to, hsa_agent_t destination, void *from,
                  hsa_agent_t source) {
    uint32_t slot = transfers->started % TRANSFERS_AT_ONCE;
    signal_set(transfers->done[slot], 1);
    if (unwatched.hsa_amd_memory_async_copy(to, destination, from, source, piece.size, 0, NULL,
                                            transfers->done[slot]))
        return false;
    transfers->pieces[slot] = piece;
    transfers->started++;
    return true;
}

void transfer_to_host(Transfers *transfers, Piece piece) {
    piece.bytes = transfer_room(transfers);
    char *to = transfers->staging_for_gpu + next_room(transfers);
    transfers->failed = transfers->failed ||
                        !start(transfers, piece, to, probe.cpu, (void *)piece.address, transfers->gpu->agent);
}

void transfer_to_gpu(Transfers *transfers, uint64_t address, uint64_t size) {
    uint64_t room = next_room(transfers);
    if (!start(transfers, (Piece){.size = size}, (void *)address, transfers->gpu->agent,
               transfers->staging_for_gpu + room, probe.cpu) &&
        unwatched.hsa_memory_copy((void *)address, transfers->staging + room, size))
        SAY_ONCE("the runtime refused to restore a kernel's memory, so the program's results may be wrong");
}

bool transfers_finish(Transfers *transfers) {
    while (transfers->finished < transfers->started) finish_oldest(transfers);
    return !transfers->failed;
}
