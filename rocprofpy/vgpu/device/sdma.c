/* The copy engine. */
#include <string.h>

#include "device/queue.h"
#include "driver/events.h"
#include "fault.h"

enum { COMMANDS_PER_TURN = 16, LONGEST_COMMAND = 13 };
enum { POLL_EQUAL = 3, ATOMIC_ADD_64 = 47 };

static uint64_t address_in(const uint32_t *words) { return words[0] | (uint64_t)words[1] << 32; }

static const void *source(Gpu *gpu, uint64_t address, uint64_t size) {
    return translate(&gpu->memory, address, size, ACCESS_READ, "the source of a copy");
}

static void *target(Gpu *gpu, uint64_t address, uint64_t size) {
    return translate(&gpu->memory, address, size, ACCESS_WRITE, "the target of a copy");
}

static uint64_t byte_count(uint32_t field) { return (field & 0x3fffffff) + 1; }

/* How much of a range lies in its first buffer. All of it, for the fault to name, unless another follows. */
static uint64_t first_piece(const Gpu *gpu, uint64_t address, uint64_t size) {
    const Mapping *mapping = search_mappings(&gpu->memory, address);
    if (!mapping || size <= bytes_left(mapping, address)) return size;
    return search_mappings(&gpu->memory, mapping->address + mapping->size) ? bytes_left(mapping, address)
                                                                           : size;
}

static void copy(Gpu *gpu, uint64_t to, uint64_t from, uint64_t size) {
    for (uint64_t piece; size; to += piece, from += piece, size -= piece) {
        piece = first_piece(gpu, to, first_piece(gpu, from, size));
        memmove(target(gpu, to, piece), source(gpu, from, piece), piece);
    }
}

static bool copy_linear(Gpu *gpu, const uint32_t *words) {
    copy(gpu, address_in(&words[5]), address_in(&words[3]), byte_count(words[1]));
    return true;
}

/* `side` is the five words that describe the source or the target. */
static uint64_t row_address(const uint32_t *side, unsigned element_shift, uint64_t row, uint64_t slice) {
    uint64_t x = side[2] & 0x3fff, y = (side[2] >> 16 & 0x3fff) + row, z = (side[3] & 0x7ff) + slice;
    uint64_t row_pitch = (side[3] >> 13) + 1, slice_pitch = (side[4] & 0xfffffff) + 1;
    return address_in(side) + ((x + y * row_pitch + z * slice_pitch) << element_shift);
}

static bool copy_rectangle(Gpu *gpu, const uint32_t *words) {
    unsigned shift = words[0] >> 29;
    uint64_t size = ((words[11] & 0x3fff) + 1) << shift;
    for (unsigned slice = 0; slice <= (words[12] & 0x7ff); slice++)
        for (unsigned row = 0; row <= (words[11] >> 16 & 0x3fff); row++)
            copy(gpu, row_address(&words[6], shift, row, slice), row_address(&words[1], shift, row, slice),
                 size);
    return true;
}

static bool fill(Gpu *gpu, const uint32_t *words) {
    uint64_t address = address_in(&words[1]), size = (words[4] & 0x3ffffffc) + 4;
    for (uint64_t piece; size; address += piece, size -= piece) {
        piece = first_piece(gpu, address, size);
        uint32_t *first = target(gpu, address, piece);
        for (uint64_t i = 0; i < piece / 4; i++) first[i] = words[3];
    }
    return true;
}

static bool fence(Gpu *gpu, const uint32_t *words) {
    *(_Atomic uint32_t *)target(gpu, address_in(&words[1]), 4) = words[3];
    return true;
}

static bool trap(Gpu *gpu, const uint32_t *words) {
    (void)gpu;
    event_set(words[1] & 0xfffffff);
    return true;
}

static bool poll(Gpu *gpu, const uint32_t *words) {
    bool polls_memory = words[0] >> 31; /* otherwise it flushes a host cache that we do not have */
    if (!polls_memory) return true;
    if ((words[0] >> 28 & 7) != POLL_EQUAL) fault("an SDMA poll has the unknown header %#x", words[0]);
    return (*(const _Atomic uint32_t *)source(gpu, address_in(&words[1]), 4) & words[4]) == words[3];
}

static bool atomic_add(Gpu *gpu, const uint32_t *words) {
    if (words[0] >> 25 != ATOMIC_ADD_64) fault("an SDMA atomic has the unknown header %#x", words[0]);
    *(_Atomic uint64_t *)target(gpu, address_in(&words[1]), 8) += address_in(&words[3]);
    return true;
}

static bool timestamp(Gpu *gpu, const uint32_t *words) {
    *(uint64_t *)target(gpu, address_in(&words[1]), 8) = gpu_ticks();
    return true;
}

/* The simulated caches hold no data. */
static bool flush_caches(Gpu *gpu, const uint32_t *words) {
    (void)gpu, (void)words;
    return true;
}

typedef struct {
    uint8_t operation, variant, words;
    bool (*run)(Gpu *gpu, const uint32_t *words); /* false while it has to wait */
} Command;

static const Command COMMANDS[] = {
    {1, 0, 7, copy_linear},   {1, 4, 13, copy_rectangle}, {5, 0, 4, fence}, {6, 0, 2, trap},
    {8, 0, 6, poll},          {10, 0, 8, atomic_add},     {11, 0, 5, fill}, {13, 2, 3, timestamp},
    {17, 1, 5, flush_caches},
};

static uint32_t word_at(const Queue *queue, unsigned index) {
    return *(uint32_t *)(queue->ring + ((queue->position + index * 4) & (queue->layout.ring_bytes - 1)));
}

/* The length of the command in words, or 0 if it has to wait. */
static unsigned run_command(Queue *queue) {
    uint32_t header = word_at(queue, 0);
    if ((header & 0xff) == 0) return 1 + (header >> 16 & 0x3fff); /* padding */
    for (const Command *command = COMMANDS; command < COMMANDS + COUNT_OF(COMMANDS); command++) {
        if ((header & 0xffff) != (uint32_t)(command->operation | command->variant << 8)) continue;
        uint32_t words[LONGEST_COMMAND];
        for (unsigned i = 0; i < command->words; i++) words[i] = word_at(queue, i);
        return command->run(queue->gpu, words) ? command->words : 0;
    }
    fault("unknown SDMA command %#x", header);
}

bool sdma_take_turn(Queue *queue) {
    unsigned done = 0;
    for (unsigned words; done < COMMANDS_PER_TURN && queue_has_work(queue) && (words = run_command(queue));) {
        queue->position += words * 4;
        atomic_store_explicit(queue->read_pointer, queue->position, memory_order_release);
        queue->gpu->packets_finished++;
        done++;
    }
    return done;
}
