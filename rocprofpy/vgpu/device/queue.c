#include "device/queue.h"

#include <stdlib.h>

#include "driver/events.h"
#include "fault.h"

#define SILENT_DOORBELL UINT64_MAX

Queue *queue_create(Gpu *gpu, const QueueLayout *layout, unsigned doorbell) {
    AddressSpace *memory = &gpu->memory;
    Queue *queue = allocate(sizeof *queue);
    queue->gpu = gpu;
    queue->layout = *layout;
    queue->doorbell = doorbell;
    queue->ring = translate(memory, layout->ring, layout->ring_bytes, ACCESS_READ, "a queue's ring");
    queue->read_pointer = translate(memory, layout->read_pointer, 8, ACCESS_WRITE, "a queue's read index");
    queue->write_pointer = translate(memory, layout->write_pointer, 8, ACCESS_READ, "a queue's write index");
    if (!layout->is_sdma) {
        uint64_t address = layout->read_pointer - offsetof(AmdQueue, read_index);
        queue->shared = translate(memory, address, sizeof(AmdQueue), ACCESS_WRITE, "a queue's descriptor");
    }
    if (gpu->doorbells) gpu->doorbells[doorbell] = SILENT_DOORBELL;
    return queue;
}

void queue_destroy(Queue *queue) {
    for (unsigned age = 0; age < queue->in_flight; age++) dispatch_end(dispatch_in_flight(queue, age));
    free(queue);
}

/* Producers may ring out of order, so a doorbell only says that the write index is worth reading. */
bool queue_has_work(Queue *queue) {
    _Atomic uint64_t *doorbell = &queue->gpu->doorbells[queue->doorbell];
    if (queue->position >= queue->limit && *doorbell != SILENT_DOORBELL) {
        atomic_exchange(doorbell, SILENT_DOORBELL);
        queue->limit = *queue->write_pointer;
    }
    return queue->position < queue->limit;
}

bool queue_take_turn(Queue *queue) {
    if (queue->suspended || queue->lost_its_memory) return false;
    return queue->layout.is_sdma ? sdma_take_turn(queue) : aql_take_turn(queue);
}

AmdSignal *signal_at(Queue *queue, uint64_t handle) {
    AddressSpace *memory = &queue->gpu->memory;
    const Mapping *mapping = find_mapping(memory, handle, &queue->signal_hint);
    if (allows(mapping, handle, sizeof(AmdSignal), ACCESS_WRITE))
        return (AmdSignal *)bytes_at(mapping, handle);
    return translate(memory, handle, sizeof(AmdSignal), ACCESS_WRITE, "a packet's signal");
}

void signal_add(AmdSignal *signal, int64_t amount) {
    /* Read first: the owner may free the signal as soon as it sees the new value. */
    bool has_mailbox = signal->mailbox;
    uint32_t event_id = signal->event_id;
    signal->value += amount;
    if (has_mailbox) event_set(event_id);
}
