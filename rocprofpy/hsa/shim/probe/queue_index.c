/* Every store to a signal has to ask whether it is one of our doorbells, so this is read with no lock.
 * An entry is emptied and used again, but never leaves its bucket. */
#include <stdlib.h>

#include "probe.h"

typedef struct IndexEntry {
    struct IndexEntry *next;
    uint64_t handle;
    Queue *queue;
} IndexEntry;

static IndexEntry **bucket_of(uint64_t handle) {
    return &probe.queue_index[hash_of(handle) % QUEUE_INDEX_BUCKETS];
}

static IndexEntry *entry_in(IndexEntry **bucket, uint64_t handle) {
    IndexEntry *entry = __atomic_load_n(bucket, __ATOMIC_ACQUIRE);
    while (entry && __atomic_load_n(&entry->handle, __ATOMIC_ACQUIRE) != handle) entry = entry->next;
    return entry;
}

static Queue *find(uint64_t handle) {
    const IndexEntry *entry = handle ? entry_in(bucket_of(handle), handle) : NULL;
    return entry ? entry->queue : NULL;
}

Queue *find_queue(const hsa_queue_t *front) { return find((uint64_t)front); }

Queue *find_queue_of_doorbell(hsa_signal_t signal) { return find(signal.handle); }

static bool add(uint64_t handle, Queue *queue) {
    IndexEntry **bucket = bucket_of(handle), *entry = entry_in(bucket, 0);
    if (!entry) {
        if (!(entry = calloc(1, sizeof *entry))) return false;
        entry->next = *bucket;
        __atomic_store_n(bucket, entry, __ATOMIC_RELEASE);
    }
    entry->queue = queue;
    __atomic_store_n(&entry->handle, handle, __ATOMIC_RELEASE);
    return true;
}

static void empty(uint64_t handle) {
    IndexEntry *entry = entry_in(bucket_of(handle), handle);
    if (entry) __atomic_store_n(&entry->handle, 0, __ATOMIC_RELEASE);
}

void queue_index_remove(const Queue *queue) {
    empty((uint64_t)queue->front);
    empty(queue->front->hsa_queue.doorbell_signal.handle);
}

bool queue_index_add(Queue *queue) {
    if (add((uint64_t)queue->front, queue) && add(queue->front->hsa_queue.doorbell_signal.handle, queue))
        return true;
    queue_index_remove(queue);
    return false;
}
