#include "device/pm4_memory.h"

#include <string.h>

enum { COPY_BYTES = (1 << 26) - 1 };

static void *operand(Queue *queue, const uint32_t address[2], uint64_t bytes, unsigned access) {
    return translate(&queue->gpu->memory, address[0] | (uint64_t)address[1] << 32, bytes, access,
                     "the operand of a PM4 command");
}

void pm4_swap(Queue *queue, const uint32_t *words) {
    _Atomic uint64_t *target = operand(queue, &words[2], sizeof *target, ACCESS_WRITE);
    queue->pm4.swapped = atomic_exchange(target, words[4] | (uint64_t)words[5] << 32);
}

void pm4_store_swapped(Queue *queue, const uint32_t *words) {
    *(uint64_t *)operand(queue, &words[4], sizeof(uint64_t), ACCESS_WRITE) = queue->pm4.swapped;
}

bool pm4_memory_is_equal(Queue *queue, const uint32_t *words) {
    _Atomic uint32_t *value = operand(queue, &words[2], sizeof *value, ACCESS_READ);
    return (*value & words[5]) == words[4];
}

void pm4_copy(Queue *queue, const uint32_t *words) {
    uint32_t bytes = words[6] & COPY_BYTES;
    if (!bytes) return;
    memmove(operand(queue, &words[4], bytes, ACCESS_WRITE), operand(queue, &words[2], bytes, ACCESS_READ),
            bytes);
}

void pm4_write(Queue *queue, const uint32_t *words) {
    *(_Atomic uint32_t *)operand(queue, &words[2], sizeof(uint32_t), ACCESS_WRITE) = words[4];
}
