/* The last step of every vector memory instruction, one lane at a time. */
#include "shader/memory_unit.h"

static void move_parts(const Access *access, const Addresses addresses, uint64_t offset, uint64_t lanes) {
    const Transfer *transfer = access->transfer;
    bool loads = transfer->kind == LOAD;
    EACH_ACTIVE_LANE(lane, lanes) {
        uint32_t part = loads ? 0 : part_to_store(transfer, access->data[0][lane]);
        move_part(&part, (void *)(addresses[lane] + offset), transfer->bytes, loads);
        if (loads)
            access->target[0][lane] = with_loaded_part(placing_of(transfer), access->target[0][lane], part);
    }
}

static void load_words(Row row, const Addresses addresses, uint64_t offset, uint64_t lanes) {
    EACH_ACTIVE_LANE(lane, lanes) memcpy(&row[lane], (void *)(addresses[lane] + offset), 4);
}

/* The host and other GPUs must never see half of an aligned 64-bit value, so pairs move as one. */
static void load_pairs(Row *rows, const Addresses addresses, uint64_t offset, uint64_t lanes) {
    EACH_ACTIVE_LANE(lane, lanes) {
        uint64_t value = *(volatile uint64_t *)(addresses[lane] + offset);
        rows[0][lane] = value;
        rows[1][lane] = value >> 32;
    }
}

static uint64_t lane_value(const Row *rows, size_t lane, bool is_wide) {
    return rows[0][lane] | (is_wide ? (uint64_t)rows[1][lane] << 32 : 0);
}

static void store_words(const Row *rows, bool is_pair, const Addresses addresses, uint64_t offset,
                        uint64_t lanes) {
    if (is_pair)
        EACH_ACTIVE_LANE(lane, lanes)
            *(volatile uint64_t *)(addresses[lane] + offset) = lane_value(rows, lane, true);
    else
        EACH_ACTIVE_LANE(lane, lanes) memcpy((void *)(addresses[lane] + offset), &rows[0][lane], 4);
}

#define UPDATE(name, type)                                                                              \
    static type name(type *memory, Combine *combine, uint64_t data, uint64_t extra, bool is_shared) {   \
        type old = __atomic_load_n(memory, __ATOMIC_RELAXED);                                           \
        if (!is_shared) *memory = combine(old, data, extra);                                            \
        while (is_shared && !__atomic_compare_exchange_n(memory, &old, combine(old, data, extra), true, \
                                                         __ATOMIC_SEQ_CST, __ATOMIC_RELAXED))           \
            continue;                                                                                   \
        return old;                                                                                     \
    }
UPDATE(update_word, uint32_t)
UPDATE(update_pair, uint64_t)

static void update(const Access *access, const Addresses addresses, uint64_t offset, uint64_t lanes,
                   bool is_shared) {
    const Transfer *transfer = access->transfer;
    bool is_wide = transfer->bytes == 8;
    EACH_ACTIVE_LANE(lane, lanes) {
        void *memory = (void *)(addresses[lane] + offset);
        uint64_t data = lane_value(access->data, lane, is_wide);
        uint64_t extra = transfer->has_extra ? lane_value(access->extra, lane, is_wide) : 0;
        uint64_t old = is_wide ? update_pair(memory, transfer->combine, data, extra, is_shared)
                               : update_word(memory, transfer->combine, data, extra, is_shared);
        if (access->target) access->target[0][lane] = old;
        if (access->target && is_wide) access->target[1][lane] = old >> 32;
    }
}

void move_lanes(const Access *access, const Addresses addresses, uint64_t host_offset, uint64_t lanes,
                bool is_shared) {
    const Transfer *transfer = access->transfer;
    if (transfer->kind == ATOMIC) return update(access, addresses, host_offset, lanes, is_shared);
    if (transfer->bytes < 4) return move_parts(access, addresses, host_offset, lanes);
    for (unsigned word = 0, words = transfer->bytes / 4; word < words; word += 2) {
        bool is_pair = word + 1 < words;
        uint64_t offset = host_offset + word * 4;
        if (transfer->kind == STORE) store_words(access->data + word, is_pair, addresses, offset, lanes);
        else if (is_pair) load_pairs(access->target + word, addresses, offset, lanes);
        else load_words(access->target[word], addresses, offset, lanes);
    }
}
