#include "device/pm4.h"

#include "device/perfmon.h"
#include "device/perfmon_blocks.h"
#include "device/pm4_memory.h"
#include "device/queue.h"
#include "fault.h"

#define HEADER(opcode, words) (0xc0000000u | ((words) - 2) << 16 | (opcode) << 8)

enum {
    ATOMIC_MEM = HEADER(0x1e, 9),
    PRED_EXEC = HEADER(0x23, 2),
    WRITE_DATA = HEADER(0x37, 5),
    WAIT_REG_MEM = HEADER(0x3c, 7),
    INDIRECT_BUFFER = HEADER(0x3f, 4),
    COPY_DATA = HEADER(0x40, 6),
    EVENT_WRITE = HEADER(0x46, 2),
    DMA_DATA = HEADER(0x50, 7),
    ACQUIRE_MEM = HEADER(0x58, 7),
    ACQUIRE_MEM_RADEON = HEADER(0x58, 8),
    SET_SH_REG = HEADER(0x76, 3),
    SET_UCONFIG_REG = HEADER(0x79, 3),
};

enum {
    UCONFIG_BASE = 0xc000,
    COMPUTE_PERFCOUNT_ENABLE = 0x20b,
    WAIT_FOR_WAVES = 0x407,
    SWAP_64_BITS = 0x27,
    COPY_SWAPPED_TO_MEMORY = 0x110206,
    WAIT_FOR_EQUAL_MEMORY = 0x13,
    COPY_MEMORY_TO_MEMORY = 0x60300000,
    WRITE_TO_MEMORY = 0x100200,
    BUFFER_IS_VALID = 1 << 23,
    INVALIDATE_INSTRUCTIONS = 1 << 29,
    INVALIDATE_INSTRUCTIONS_RADEON = 3,
};

static void require_operand(const uint32_t *words, uint32_t expected) {
    if (words[1] != expected) fault("PM4 command %#x has the unknown operand %#x", words[0], words[1]);
}

static void copy_register(Queue *queue, const uint32_t *words, unsigned xccs, uint32_t *hint) {
    require_operand(words, queue->gpu->description.chip->counters->copy_control);
    AddressSpace *memory = &queue->gpu->memory;
    uint64_t address = words[4] | (uint64_t)words[5] << 32;
    const Mapping *mapping = find_mapping(memory, address, hint);
    if (!allows(mapping, address, 4, ACCESS_WRITE))
        translate(memory, address, 4, ACCESS_WRITE, "the output of a counter read");
    /* Every XCC that runs the command writes to the same place. */
    for (; xccs; xccs &= xccs - 1)
        *(uint32_t *)bytes_at(mapping, address) = perfmon_read(queue->gpu, __builtin_ctz(xccs), words[2]);
}

static void acquire_memory(Gpu *gpu, const uint32_t *words) {
    bool is_radeon = words[0] == ACQUIRE_MEM_RADEON;
    if (is_radeon != gpu->description.chip->has_workgroup_processors)
        fault("PM4 command %#x has the wrong length for %s", words[0], gpu->description.chip->name);
    uint64_t size = (words[2] | (uint64_t)(words[3] & 0xff) << 32) << 8;
    uint64_t address = (words[4] | (uint64_t)(words[5] & 0xffffff) << 32) << 8;
    if (is_radeon ? words[7] & INVALIDATE_INSTRUCTIONS_RADEON : words[1] & INVALIDATE_INSTRUCTIONS)
        address_space_forget_code(&gpu->memory, address, size);
}

static bool run_command(Queue *queue, const uint32_t *words, uint32_t *hint) {
    Pm4Stream *stream = &queue->pm4;
    unsigned xccs = (1u << queue->gpu->description.xccs) - 1;
    if (stream->position < stream->predicated_until) xccs &= stream->predicated_xccs;

    switch (words[0]) {
    case PRED_EXEC:
        stream->predicated_xccs = words[1] >> 24;
        stream->predicated_until = stream->position + 2 + (words[1] & 0x3fff);
        return true;
    case SET_UCONFIG_REG:
        for (; xccs; xccs &= xccs - 1)
            perfmon_write(queue->gpu, __builtin_ctz(xccs), UCONFIG_BASE + words[1], words[2]);
        return true;
    case SET_SH_REG:
        require_operand(words, COMPUTE_PERFCOUNT_ENABLE);
        queue->counts_waves = words[2] & 1;
        return true;
    case EVENT_WRITE: require_operand(words, WAIT_FOR_WAVES); return !queue->in_flight;
    case COPY_DATA:
        if (words[1] == COPY_SWAPPED_TO_MEMORY) pm4_store_swapped(queue, words);
        else copy_register(queue, words, xccs, hint);
        return true;
    case ATOMIC_MEM:
        require_operand(words, SWAP_64_BITS);
        for (; xccs; xccs &= xccs - 1) pm4_swap(queue, words);
        return true;
    case WAIT_REG_MEM:
        require_operand(words, WAIT_FOR_EQUAL_MEMORY);
        return pm4_memory_is_equal(queue, words);
    case DMA_DATA:
        require_operand(words, COPY_MEMORY_TO_MEMORY);
        pm4_copy(queue, words);
        return true;
    case WRITE_DATA:
        require_operand(words, WRITE_TO_MEMORY);
        pm4_write(queue, words);
        return true;
    case ACQUIRE_MEM:
    case ACQUIRE_MEM_RADEON: acquire_memory(queue->gpu, words); return true;
    default: fault("unknown PM4 command %#x at word %u of a command buffer", words[0], stream->position);
    }
}

bool pm4_run(Queue *queue, const uint32_t command[4]) {
    if (command[0] != INDIRECT_BUFFER || !(command[3] & BUFFER_IS_VALID))
        fault("a PM4 packet holds no valid INDIRECT_BUFFER command (%#x ... %#x)", command[0], command[3]);
    uint64_t address = (command[1] & ~3u) | (uint64_t)(command[2] & 0xffff) << 32;
    uint32_t length = command[3] & 0xfffff;
    const uint32_t *buffer =
        translate(&queue->gpu->memory, address, length * 4ull, ACCESS_EXECUTE, "a PM4 command buffer");

    Pm4Stream *stream = &queue->pm4;
    for (uint32_t hint = 0; stream->position < length;) {
        const uint32_t *words = &buffer[stream->position];
        uint32_t next = stream->position + (words[0] >> 16 & 0x3fff) + 2;
        if (next > length)
            fault("PM4 command %#x at word %u runs past the end of its buffer", words[0], stream->position);
        if (!run_command(queue, words, &hint)) return false;
        stream->position = next;
    }
    *stream = (Pm4Stream){0};
    return true;
}
