/* Front queues: what the program is given in place of a GPU's queue. Each is a soft queue, in system memory
 * that kernels can reach too, with a plain signal for a doorbell. */
#include <stdlib.h>

#include "probe.h"

#define UNRUNG (-1)

typedef struct SpareFront {
    struct SpareFront *next;
    amd_queue_t *front;
} SpareFront;

static hsa_queue_t *reuse(uint32_t size) {
    SpareFront **link = &probe.spare_fronts;
    while (*link && (*link)->front->hsa_queue.size != size) link = &(*link)->next;
    SpareFront *spare = *link;
    if (!spare) return NULL;
    amd_queue_t *front = spare->front;
    *link = spare->next;
    free(spare);
    front->write_dispatch_id = front->read_dispatch_id = 0;
    for (uint32_t i = 0; i < size; i++) slot_in(&front->hsa_queue, i)->header = HSA_PACKET_TYPE_INVALID;
    return &front->hsa_queue;
}

static hsa_queue_t *create(const hsa_queue_t *hardware) {
    hsa_signal_t doorbell;
    hsa_queue_t *made;
    hsa_region_t region = {probe.kernarg_pool.handle}; /* in ROCr a region and a pool are the same object */
    if (hsa.hsa_amd_signal_create(UNRUNG, 0, NULL, HSA_AMD_SIGNAL_AMD_GPU_ONLY, &doorbell)) return NULL;
    if (!hsa.hsa_soft_queue_create(region, hardware->size, HSA_QUEUE_TYPE_MULTI, hardware->features, doorbell,
                                   &made))
        return made;
    hsa.hsa_signal_destroy(doorbell);
    return NULL;
}

amd_queue_t *front_create(const hsa_queue_t *hardware) {
    amd_queue_t *front = (amd_queue_t *)(reuse(hardware->size) ?: create(hardware));
    if (!front) return NULL;
    front->hsa_queue.type = hardware->type;
    front->hsa_queue.id = hardware->id;
    /* HIP passes the queue's address to kernels, which may read these. */
    const amd_queue_t *real = (const amd_queue_t *)hardware;
    front->group_segment_aperture_base_hi = real->group_segment_aperture_base_hi;
    front->private_segment_aperture_base_hi = real->private_segment_aperture_base_hi;
    front->max_cu_id = real->max_cu_id;
    front->max_wave_id = real->max_wave_id;
    return front;
}

/* Our hook never stores into a doorbell, so any value there is a kernel's, or came some other way. */
bool front_was_rung_unseen(amd_queue_t *front) {
    amd_signal_t *doorbell = (amd_signal_t *)front->hsa_queue.doorbell_signal.handle;
    return __atomic_load_n(&doorbell->value, __ATOMIC_RELAXED) != UNRUNG &&
           __atomic_exchange_n(&doorbell->value, UNRUNG, __ATOMIC_ACQUIRE) != UNRUNG;
}

/* It is kept for the next queue: rocprofiler-sdk's hsa_queue_destroy ignores those that it did not make. */
void front_retire(amd_queue_t *front) {
    SpareFront *spare = malloc(sizeof *spare);
    if (!spare) return;
    *spare = (SpareFront){probe.spare_fronts, front};
    probe.spare_fronts = spare;
}

void fronts_release(bool runtime_is_open) {
    for (SpareFront *spare; (spare = probe.spare_fronts); free(spare)) {
        probe.spare_fronts = spare->next;
        if (!runtime_is_open) continue;
        hsa_signal_t doorbell = spare->front->hsa_queue.doorbell_signal;
        hsa.hsa_queue_destroy(&spare->front->hsa_queue);
        hsa.hsa_signal_destroy(doorbell);
    }
}
