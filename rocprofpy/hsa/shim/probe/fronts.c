/* Front queues: what the program is given in place of a GPU's queue. Each is laid out as AMD's are, in system
 * memory that kernels can reach too, with a plain signal for a doorbell.
 *
 * ROCr's soft queue would nearly do. But making one aborts a program built with a sanitizer on ROCm 5, and
 * rocprofiler-sdk keeps it from being destroyed. */
#include <string.h>

#include "probe.h"

#define UNRUNG (-1)
/* ROCr looks behind a queue for its own object. Finding zeros, it refuses a call that we do not know. */
#define BYTES_BEFORE_PACKETS 4096

amd_queue_t *front_create(const hsa_queue_t *hardware) {
    amd_queue_t *front = NULL;
    hsa_signal_t doorbell;
    hsa_region_t region = {probe.kernarg_pool.handle}; /* in ROCr a region and a pool are the same object */
    if (hsa.hsa_memory_allocate(region, BYTES_BEFORE_PACKETS + hardware->size * sizeof(Packet),
                                (void **)&front))
        return NULL;
    if (hsa.hsa_amd_signal_create(UNRUNG, 0, NULL, HSA_AMD_SIGNAL_AMD_GPU_ONLY, &doorbell)) {
        hsa.hsa_memory_free(front);
        return NULL;
    }
    memset(front, 0, BYTES_BEFORE_PACKETS);
    /* HIP passes the queue's address to kernels, which may read any of this. */
    *front = *(const amd_queue_t *)hardware;
    front->write_dispatch_id = front->read_dispatch_id = 0;
    front->hsa_queue.base_address = (char *)front + BYTES_BEFORE_PACKETS;
    front->hsa_queue.doorbell_signal = doorbell;
    for (uint32_t i = 0; i < hardware->size; i++)
        slot_in(&front->hsa_queue, i)->header = HSA_PACKET_TYPE_INVALID;
    return front;
}

void front_destroy(amd_queue_t *front) {
    hsa.hsa_signal_destroy(front->hsa_queue.doorbell_signal);
    hsa.hsa_memory_free(front);
}

/* Our hook never stores into a doorbell, so any value there is a kernel's, or came some other way. */
bool front_was_rung_unseen(amd_queue_t *front) {
    amd_signal_t *doorbell = (amd_signal_t *)front->hsa_queue.doorbell_signal.handle;
    return __atomic_load_n(&doorbell->value, __ATOMIC_RELAXED) != UNRUNG &&
           __atomic_exchange_n(&doorbell->value, UNRUNG, __ATOMIC_ACQUIRE) != UNRUNG;
}
