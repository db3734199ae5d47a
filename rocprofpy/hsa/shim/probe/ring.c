#include <string.h>

#include "probe.h"

/* Another profiler's intercept queue may lie beneath ours, and must not run full: ROCm 5 then aborts, and 7.2
 * overruns a buffer of 256 packets. That profiler can add as many packets to a dispatch as we do, and more.
 */
#define MOST_PACKETS_BEFORE_ANOTHER_TOOL 192
#define SLOTS_PER_LAUNCH_WITH_ANOTHER_TOOL 16
#define SLOTS_AHEAD 2

Ring ring_open(hsa_queue_t *handle) {
    hsa.hsa_amd_profiling_set_profiler_enabled(handle, 1);
    /* Like HIP, we leave one slot free. */
    Ring ring = {.handle = handle, .most_packets = handle->size - 1, .most_launches = UINT32_MAX};
    ring.written = ring.read = hsa.hsa_queue_load_write_index_scacquire(handle);
    ring.is_intercepted = ((amd_signal_t *)handle->doorbell_signal.handle)->kind == AMD_SIGNAL_KIND_USER;
    if (ring.is_intercepted) {
        if (ring.most_packets > MOST_PACKETS_BEFORE_ANOTHER_TOOL)
            ring.most_packets = MOST_PACKETS_BEFORE_ANOTHER_TOOL;
        ring.most_launches = handle->size / SLOTS_PER_LAUNCH_WITH_ANOTHER_TOOL;
    }
    return ring;
}

/* The GPU writes the read index, so looking at it misses the cache. */
bool ring_has_room(Ring *ring, uint32_t packets) {
    if (ring->written + packets - ring->read <= ring->most_packets) return true;
    ring->read = hsa.hsa_queue_load_read_index_scacquire(ring->handle);
    return ring->written + packets - ring->read <= ring->most_packets;
}

bool ring_is_empty(Ring *ring) { return ring_has_room(ring, ring->most_packets); }

uint64_t ring_write(Ring *ring, const Packet *packets, uint32_t count) {
    uint64_t first = hsa.hsa_queue_add_write_index_relaxed(ring->handle, count);
    Packet *start = slot_in(ring->handle, first);
    memcpy(start->words + 1, packets->words + 1, sizeof *start - sizeof *start->words);
    for (uint32_t i = 1; i < count; i++) *slot_in(ring->handle, first + i) = packets[i];
    /* The first header releases them all. A ring in device memory is write-combined, and so needs a fence. */
    __builtin_ia32_sfence();
    __atomic_store_n(start->words, packets->words[0], __ATOMIC_RELEASE);
    ring->written = first + count;
    /* The GPU was the last to write this slot, and the fence would have to wait for it. */
    __asm__("prefetchw %0" : : "m"(*slot_in(ring->handle, ring->written + SLOTS_AHEAD)));
    return ring->written - 1;
}
