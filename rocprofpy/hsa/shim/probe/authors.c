/* Notes which thread reserves each packet. The handler may run on another one: on whichever rings the
 * doorbell first, or on ROCr's own when the hardware ring was full. */
#include <stdlib.h>

#include "probe.h"

#define WATCH_SLOTS 1024

/* By ROCr's queue id, which counts up. A queue that finds its slot taken goes unwatched. */
static struct {
    hsa_queue_t *handle;
    queue_t *queue;
} watched[WATCH_SLOTS];

/* Twice the ring, since producers reserve a packet before they wait for its slot. */
static author_t *entry_for(const queue_t *queue, uint64_t index) {
    return &queue->authors[index & (2 * queue->ring_size - 1)];
}

void authors_watch(queue_t *queue) {
    queue->authors = calloc(2 * queue->ring_size, sizeof(author_t));
    uint32_t slot = queue->watch_slot = queue->handle->id % WATCH_SLOTS;
    hsa_queue_t *none = NULL;
    if (queue->authors && __atomic_compare_exchange_n(&watched[slot].handle, &none, queue->handle, false,
                                                      __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
        watched[slot].queue = queue;
}

void authors_unwatch(queue_t *queue) {
    hsa_queue_t **slot = &watched[queue->watch_slot].handle;
    if (queue->handle && __atomic_load_n(slot, __ATOMIC_RELAXED) == queue->handle)
        __atomic_store_n(slot, NULL, __ATOMIC_RELEASE);
}

static author_t this_author(uint64_t index) {
    const thread_t *thread = &this_thread;
    uint32_t id = thread->id ?: thread_id();
    return (author_t){index, id, current_call(), thread->range, thread->hip_call, collecting()};
}

author_t author_of(const queue_t *queue, uint64_t index) {
    author_t author = queue->authors ? *entry_for(queue, index) : (author_t){0};
    if (author.index != index || !author.thread_id) return this_author(index);
    /* Among HSA calls, the one that launches is the doorbell's and not the one that reserved the packet. */
    if (author.call && !author.in_hip_call && author.thread_id == thread_id()) author.call = current_call();
    return author;
}

static uint64_t note_author(hsa_queue_t *handle, uint64_t first, uint64_t count) {
    uint32_t slot = handle->id % WATCH_SLOTS;
    if (!probe.active || __atomic_load_n(&watched[slot].handle, __ATOMIC_RELAXED) != handle) return first;
    const queue_t *queue = watched[slot].queue;
    for (uint64_t index = first; index - first < count && index - first < queue->ring_size; index++)
        *entry_for(queue, index) = this_author(index);
    return first;
}

#define FOR_EACH_ORDERING(X) X(relaxed) X(scacquire) X(screlease) X(scacq_screl)
#define DEFINE_RESERVE(ordering)                                                                             \
    static uint64_t reserve_##ordering(hsa_queue_t *handle, uint64_t count) {                                \
        return note_author(handle, hsa.hsa_queue_add_write_index_##ordering(handle, count), count);          \
    }
#define HOOK_RESERVE(ordering) HOOK(hsa_queue_add_write_index_##ordering, reserve_##ordering);

FOR_EACH_ORDERING(DEFINE_RESERVE)

void authors_hook(void) { FOR_EACH_ORDERING(HOOK_RESERVE) }
