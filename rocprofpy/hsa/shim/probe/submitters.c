/* Notes which thread reserves each packet. Another one may record it: whichever rings the doorbell first. */
#include "probe.h"

/* Twice the ring, since producers reserve a packet before they wait for its slot. */
static Submitter *entry_for(const Queue *queue, uint64_t index) {
    return &queue->submitters[index & (2 * queue->front->hsa_queue.size - 1)];
}

static Submitter this_submitter(uint64_t index) {
    const Thread *thread = &this_thread;
    uint32_t id = thread->id ?: thread_id();
    return (Submitter){index, id, current_call(), range_at_launch(), thread->hip_call, collecting()};
}

Submitter submitter_of(const Queue *queue, uint64_t index) {
    Submitter submitter = *entry_for(queue, index);
    if (submitter.index != index || !submitter.thread_id) return this_submitter(index);
    /* Among HSA calls, the one that launches is the doorbell's and not the one that reserved the packet. */
    if (submitter.call && !submitter.in_hip_call && submitter.thread_id == thread_id())
        submitter.call = current_call();
    return submitter;
}

static uint64_t note_submitter(hsa_queue_t *handle, uint64_t first, uint64_t count) {
    const Queue *queue = find_queue(handle);
    if (!queue) return first;
    Submitter submitter = this_submitter(first);
    for (uint64_t i = 0; i < count && i < handle->size; i++, submitter.index++)
        *entry_for(queue, submitter.index) = submitter;
    return first;
}

#define FOR_EACH_ORDERING(X) X(relaxed) X(scacquire) X(screlease) X(scacq_screl)
#define DEFINE_RESERVING(ordering)                                                                     \
    static uint64_t add_##ordering(hsa_queue_t *handle, uint64_t count) {                              \
        return note_submitter(handle, hsa.hsa_queue_add_write_index_##ordering(handle, count), count); \
    }                                                                                                  \
    static uint64_t exchange_##ordering(hsa_queue_t *handle, uint64_t expected, uint64_t wanted) {     \
        uint64_t found = hsa.hsa_queue_cas_write_index_##ordering(handle, expected, wanted);           \
        return note_submitter(handle, found, found == expected ? wanted - expected : 0);               \
    }
#define HOOK_RESERVING(ordering)                                \
    HOOK(hsa_queue_add_write_index_##ordering, add_##ordering); \
    HOOK(hsa_queue_cas_write_index_##ordering, exchange_##ordering);

FOR_EACH_ORDERING(DEFINE_RESERVING)

/* A queue whose write index is simply stored has one producer, which is the one that rings. */
void submitters_hook(void) { FOR_EACH_ORDERING(HOOK_RESERVING) }
