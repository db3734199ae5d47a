/* Notes which thread reserves each packet. Another one may record it: whichever rings the doorbell first. */
#include "probe.h"

/* Twice the ring, since producers reserve a packet before they wait for its slot. */
static SubmitterEntry *entry_for(const Queue *queue, uint64_t index) {
    return &queue->submitters[index & (2 * queue->front->hsa_queue.size - 1)];
}

static Submitter this_submitter(void) {
    Thread *thread = &this_thread;
    uint32_t id = thread->id ?: thread_id();
    bool is_recorded = collecting() && is_in_selected_ranges(thread);
    Frame *stack = is_recorded && __atomic_load_n(&stacks_are_wanted, __ATOMIC_ACQUIRE) ? stack_take() : NULL;
    return (Submitter){id, current_call(), range_at_launch(thread), thread->hip_call, is_recorded, stack};
}

Submitter submitter_of(const Queue *queue, uint64_t index) {
    const SubmitterEntry *entry = entry_for(queue, index);
    if (__atomic_load_n(&entry->packet_number, __ATOMIC_ACQUIRE) != index + 1) return this_submitter();
    Submitter submitter = entry->submitter;
    /* Among HSA calls, the one that launches is the doorbell's and not the one that reserved the packet. */
    if (submitter.call && !submitter.in_hip_call && submitter.thread_id == thread_id())
        submitter.call = current_call();
    return submitter;
}

void note_submitter(const Queue *queue, uint64_t first, uint64_t count) {
    Submitter submitter = this_submitter();
    for (uint64_t index = first; index - first < count && index - first < queue->front->hsa_queue.size;
         index++) {
        SubmitterEntry *entry = entry_for(queue, index);
        entry->submitter = submitter;
        __atomic_store_n(&entry->packet_number, index + 1, __ATOMIC_RELEASE);
    }
}
