/* HSA's calls on a queue's indices. One hook serves each family, with its strongest ordering. */
#include "probe.h"

/* Attachable, with nothing attached. */
static bool is_idle(void) {
    return probe.is_attachable && !__atomic_load_n(&probe.recording, __ATOMIC_RELAXED);
}

static uint64_t load_read_index(hsa_queue_t *handle) {
    const Queue *queue = find_queue(handle);
    if (!queue) return hsa.hsa_queue_load_read_index_scacquire(handle);
    uint64_t index = __atomic_load_n(&queue->front->read_dispatch_id, __ATOMIC_ACQUIRE);
    if (front_write_index(queue) - index >= handle->size - 1) spin_on_full_queue();
    return index;
}

static uint64_t load_write_index(hsa_queue_t *handle) {
    const Queue *queue = find_queue(handle);
    return queue ? front_write_index(queue) : hsa.hsa_queue_load_write_index_scacquire(handle);
}

static void store_read_index(hsa_queue_t *handle, uint64_t index) {
    const Queue *queue = find_queue(handle);
    if (queue) __atomic_store_n(&queue->front->read_dispatch_id, index, __ATOMIC_RELEASE);
    else hsa.hsa_queue_store_read_index_screlease(handle, index);
}

/* Only a queue's sole producer does this. That is then the one that rings, and need not be noted. */
static void store_write_index(hsa_queue_t *handle, uint64_t index) {
    const Queue *queue = find_queue(handle);
    if (queue) __atomic_store_n(&queue->front->write_dispatch_id, index, __ATOMIC_RELEASE);
    else hsa.hsa_queue_store_write_index_screlease(handle, index);
}

static uint64_t add_write_index(hsa_queue_t *handle, uint64_t count) {
    const Queue *queue = find_queue(handle);
    if (!queue) return hsa.hsa_queue_add_write_index_scacq_screl(handle, count);
    uint64_t first = __atomic_fetch_add(&queue->front->write_dispatch_id, count, __ATOMIC_ACQ_REL);
    if (!is_idle()) note_submitter(queue, first, count);
    return first;
}

static uint64_t exchange_write_index(hsa_queue_t *handle, uint64_t expected, uint64_t wanted) {
    const Queue *queue = find_queue(handle);
    if (!queue) return hsa.hsa_queue_cas_write_index_scacq_screl(handle, expected, wanted);
    if (__atomic_compare_exchange_n(&queue->front->write_dispatch_id, &expected, wanted, false,
                                    __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
        note_submitter(queue, expected, wanted - expected);
    return expected;
}

#define HOOK_LOADS(family, hook) (HOOK(family##_relaxed, hook), HOOK(family##_scacquire, hook))
#define HOOK_STORES(family, hook) (HOOK(family##_relaxed, hook), HOOK(family##_screlease, hook))
#define HOOK_UPDATES(family, hook) \
    (HOOK_LOADS(family, hook), HOOK(family##_screlease, hook), HOOK(family##_scacq_screl, hook))

void front_indices_hook(void) {
    HOOK_LOADS(hsa_queue_load_read_index, load_read_index);
    HOOK_LOADS(hsa_queue_load_write_index, load_write_index);
    HOOK_STORES(hsa_queue_store_read_index, store_read_index);
    HOOK_STORES(hsa_queue_store_write_index, store_write_index);
    HOOK_UPDATES(hsa_queue_add_write_index, add_write_index);
    HOOK_UPDATES(hsa_queue_cas_write_index, exchange_write_index);
}
