/*
 * Another GPU or the host may be at work on the same memory. On silicon they never see half of an aligned
 * 64-bit value, nor half of a wave's access to one line, and RCCL relies on both: it sends a flag at the end
 * of the data. So wide accesses are volatile, stores go upwards, and loads downwards.
 */
#include "shader/words.h"

#include "device/dispatch.h"

enum { HALF = 32, EIGHTH = 8 };

/* Lanes are `stride` words apart: as many as they move, or for a load one. */
INLINE void move_evenly(Row *rows, size_t first, size_t count, uint32_t *memory, size_t stride, size_t words,
                        bool loads) {
    /* Left to itself, GCC moves a mere eight lanes one by one. */
    if (stride == 1) {
#pragma GCC unroll 4
        for (size_t word = 0; word < words; word++) {
#pragma GCC unroll 4
            for (size_t lane = 0; lane < count; lane += EIGHTH) {
                if (loads) EIGHT_AT(&rows[word][first + lane]) = EIGHT_AT(memory + lane + word);
                else EIGHT_AT(memory + lane + word) = EIGHT_AT(&rows[word][first + lane]);
            }
        }
        return;
    }
    _Alignas(32) uint32_t copy[4 * HALF];
    if (loads) {
#pragma GCC unroll 16
        for (size_t word = stride * count; word; word -= 8)
            EIGHT_AT(copy + word - 8) = *(volatile Eight *)(memory + word - 8);
    }
    INDEPENDENT for (size_t lane = 0; lane < count; lane++) {
#pragma GCC unroll 4
        for (size_t word = 0; word < words; word++) {
            if (loads) rows[word][first + lane] = copy[lane * stride + word];
            else copy[lane * stride + word] = rows[word][first + lane];
        }
    }
    if (!loads) {
#pragma GCC unroll 16
        for (size_t word = 0; word < stride * count; word += 8)
            *(volatile Eight *)(memory + word) = EIGHT_AT(copy + word);
    }
}

INLINE void load_one(Row *rows, size_t lane, const uint32_t *memory, size_t words) {
    if (words % 2) rows[words - 1][lane] = memory[words - 1];
    for (size_t pair = words / 2; pair-- > 0;) {
        uint64_t value = ((const volatile uint64_t *)memory)[pair];
        rows[2 * pair][lane] = value;
        rows[2 * pair + 1][lane] = value >> 32;
    }
}

INLINE void store_one(const Row *rows, size_t lane, uint32_t *memory, size_t words) {
    for (size_t pair = 0; pair < words / 2; pair++)
        ((volatile uint64_t *)memory)[pair] = rows[2 * pair][lane] | (uint64_t)rows[2 * pair + 1][lane] << 32;
    if (words % 2) memory[words - 1] = rows[words - 1][lane];
}

INLINE void move_one(Row *rows, size_t lane, uint8_t *memory, size_t words, bool loads) {
    if (loads) load_one(rows, lane, (uint32_t *)memory, words);
    else store_one(rows, lane, (uint32_t *)memory, words);
}

/* How the lanes of each eight are spaced. */
typedef enum { IRREGULAR, IN_A_ROW, OVERLAPPING, SAME, NOT_KNOWN } Spacing;

INLINE Spacing spacing_of(const uint32_t *offsets, size_t words, bool loads) {
    if (are_spaced_by(offsets, EIGHTH, 4 * words)) return IN_A_ROW;
    if (loads && are_spaced_by(offsets, EIGHTH, 0)) return SAME;
    return loads && words > 1 && are_spaced_by(offsets, EIGHTH, 4) ? OVERLAPPING : IRREGULAR;
}

INLINE void move_eight(Row *rows, size_t first, uint8_t *memory, const uint32_t *offsets, Spacing spacing,
                       size_t words, bool loads) {
    uint32_t *start = (uint32_t *)(memory + offsets[0]);
    if (spacing == NOT_KNOWN) spacing = spacing_of(offsets, words, loads);
    if (spacing == IN_A_ROW) return move_evenly(rows, first, EIGHTH, start, words, words, loads);
    if (loads && words > 1 && spacing == OVERLAPPING)
        return move_evenly(rows, first, EIGHTH, start, 1, words, loads);
    if (loads && spacing == SAME) {
        uint32_t values[4];
        memcpy(values, start, 4 * words);
        for (size_t word = 0; word < words; word++) EIGHT_AT(&rows[word][first]) = (Eight){0} + values[word];
        return;
    }
#pragma GCC unroll 8
    for (size_t turn = 0; turn < EIGHTH; turn++) {
        size_t lane = loads ? EIGHTH - 1 - turn : turn;
        move_one(rows, first + lane, memory + offsets[lane], words, loads);
    }
}

INLINE void move_some(Row *rows, size_t first, uint8_t *memory, const uint32_t *offsets, unsigned active,
                      size_t words, bool loads) {
    for (unsigned lane; active; active ^= 1 << lane) {
        lane = loads ? 31 - __builtin_clz(active) : __builtin_ctz(active);
        move_one(rows, first + lane, memory + offsets[lane], words, loads);
    }
}

/* `offsets` are those of the half that begins at lane `first`. */
INLINE void move_half(Row *rows, size_t first, uint8_t *memory, const uint32_t *offsets, uint32_t active,
                      Spacing spacing, size_t words, bool loads) {
    for (; active; first += EIGHTH, offsets += EIGHTH, active >>= EIGHTH) {
        if ((uint8_t)active == UINT8_MAX) move_eight(rows, first, memory, offsets, spacing, words, loads);
        else move_some(rows, first, memory, offsets, (uint8_t)active, words, loads);
    }
}

INLINE void move_wave(const Access *access, uint8_t *memory, const Row offsets, uint64_t lanes, size_t words,
                      bool loads) {
    Row *rows = loads ? access->target : (Row *)access->data;
    for (size_t first = 0; lanes; first += HALF, lanes >>= HALF) {
        if ((uint32_t)lanes == UINT32_MAX && are_spaced_by(offsets + first, HALF, 4 * words))
            move_evenly(rows, first, HALF, (uint32_t *)(memory + offsets[first]), words, words, loads);
        else move_half(rows, first, memory, offsets + first, lanes, NOT_KNOWN, words, loads);
    }
}

INLINE void move_team(const Team *restrict team, const Instruction *restrict in, unsigned index,
                      uint8_t *memory, const Distances *restrict distances, size_t words, bool loads) {
    const uint32_t *offsets = distances->of_lane;
    bool is_in_a_row = are_spaced_by(offsets, HALF, 4 * words);
    Spacing spacing = is_in_a_row ? IN_A_ROW : spacing_of(offsets, words, loads);
    size_t halves = in->lanes / HALF;
    EACH_WAVE(wave, team) {
        Row *rows = &wave->v[index];
        for (size_t half = 0; half < halves; half++) {
            uint8_t *start = memory + distances->of_half[wave->index * halves + half];
            uint32_t active = wave->s[EXEC + half];
            if (is_in_a_row && active == UINT32_MAX)
                move_evenly(rows, half * HALF, HALF, (uint32_t *)start, words, words, loads);
            else move_half(rows, half * HALF, start, offsets, active, spacing, words, loads);
        }
    }
}

/* Bytes and half words, of the half of a wave that begins at `row`. */
INLINE void move_parts(const Transfer *transfer, uint32_t *row, uint8_t *memory, const uint32_t *offsets,
                       uint32_t active, size_t bytes, bool loads) {
    _Alignas(32) uint32_t parts[HALF];
    if (!loads || active != UINT32_MAX) /* which gives a load's idle lanes some value */
        EACH_BIT(lane) parts[lane] = part_to_store(transfer, row[lane]);
    uint8_t *start = memory + offsets[0];
    if (active == UINT32_MAX && are_spaced_by(offsets, HALF, bytes))
        EACH_BIT(lane) move_part(&parts[lane], start + lane * bytes, bytes, loads);
    else if (active == UINT32_MAX)
#pragma GCC unroll 8
        for (size_t lane = 0; lane < HALF; lane++)
            move_part(&parts[lane], memory + offsets[lane], bytes, loads);
    else
        EACH_ACTIVE_LANE(lane, active) move_part(&parts[lane], memory + offsets[lane], bytes, loads);
    if (!loads) return;
    /* One loop is quicker than placing the parts and then calling copy_half. */
    Placing placing = placing_of(transfer);
    EACH_BIT(lane) {
        uint32_t taken = active & BIT[lane] ? UINT32_MAX : 0;
        row[lane] = (with_loaded_part(placing, row[lane], parts[lane]) & taken) | (row[lane] & ~taken);
    }
}

INLINE void move_narrow(const Transfer *transfer, uint32_t *row, uint8_t *memory, const Row offsets,
                        uint64_t lanes) {
    for (; lanes; row += HALF, offsets += HALF, lanes >>= HALF) {
        if (transfer->kind == LOAD && transfer->bytes == 1)
            move_parts(transfer, row, memory, offsets, lanes, 1, true);
        else if (transfer->kind == LOAD) move_parts(transfer, row, memory, offsets, lanes, 2, true);
        else if (transfer->bytes == 1) move_parts(transfer, row, memory, offsets, lanes, 1, false);
        else move_parts(transfer, row, memory, offsets, lanes, 2, false);
    }
}
TWO_BUILDS(__attribute__((noinline)) static, void, move_narrow,
           (const Transfer *transfer, uint32_t *row, uint8_t *memory, const Row offsets, uint64_t lanes),
           (transfer, row, memory, offsets, lanes))

/* Each width and direction gets loops of its own. */
#define BY_WIDTH(function, bytes, loads, ...)        \
    (bytes == 4    ? function(__VA_ARGS__, 1, loads) \
     : bytes == 8  ? function(__VA_ARGS__, 2, loads) \
     : bytes == 16 ? function(__VA_ARGS__, 4, loads) \
                   : function(__VA_ARGS__, 3, loads))
#define SPECIALIZED(function, transfer, ...)                                             \
    ((transfer)->kind == LOAD ? BY_WIDTH(function, (transfer)->bytes, true, __VA_ARGS__) \
                              : BY_WIDTH(function, (transfer)->bytes, false, __VA_ARGS__))

INLINE void move_words(const Access *access, uint8_t *memory, const Row offsets, uint64_t lanes) {
    const Transfer *transfer = access->transfer;
    if (transfer->bytes >= 4) return SPECIALIZED(move_wave, transfer, access, memory, offsets, lanes);
    Row *row = transfer->kind == LOAD ? access->target : (Row *)access->data;
    BEST_BUILD(move_narrow, transfer, *row, memory, offsets, lanes);
}
TWO_BUILDS(, void, move_words, (const Access *access, uint8_t *memory, const Row offsets, uint64_t lanes),
           (access, memory, offsets, lanes))

INLINE void move_by_distances(const Team *team, const Instruction *in, unsigned index, uint8_t *memory,
                              size_t address) {
    const Transfer *transfer = &in->opcode->transfer;
    Distances distances;
    measure_distances(&distances, team->steps[address]);
    if (transfer->bytes >= 4) return SPECIALIZED(move_team, transfer, team, in, index, memory, &distances);
    EACH_WAVE(wave, team)
        BEST_BUILD(move_narrow, transfer, wave->v[index],
                   memory + distance_of_wave(&distances, wave, in->lanes), distances.of_lane,
                   active_lanes(wave));
}
TWO_BUILDS(__attribute__((noinline)) static, void, move_by_distances,
           (const Team *team, const Instruction *in, unsigned index, uint8_t *memory, size_t address),
           (team, in, index, memory, address))

/* The commonest case: each work-item takes the word after that of the one before. Idle lanes' words exist
 * too, but outside the LDS another thread may be writing them. */
INLINE void move_in_order(const Team *restrict team, const Instruction *restrict in, size_t halves,
                          size_t index, uint32_t *memory, bool loads) {
    EACH_WAVE(wave, team) {
        uint32_t *row = wave->v[index], *words = memory + wave->index * halves * HALF;
#pragma GCC unroll 2
        for (size_t half = 0; half < halves; half++, row += HALF, words += HALF) {
            uint32_t active = wave->s[EXEC + half];
            if (loads) copy_half(row, words, active);
            else if (active == UINT32_MAX || in->event == EVENT_lds_store) copy_half(words, row, active);
            else
                EACH_ACTIVE_LANE(lane, active) words[lane] = row[lane];
        }
    }
}

INLINE void move_affine(const Team *team, const Instruction *in, unsigned index, uint8_t *memory,
                        size_t address) {
    const Transfer *transfer = &in->opcode->transfer;
    if (transfer->bytes != 4 || !rises_by(team, address, 4, team->group->wave_count * in->lanes))
        return BEST_BUILD(move_by_distances, team, in, index, memory, address);
    if (in->lanes == HALF) move_in_order(team, in, 1, index, (uint32_t *)memory, transfer->kind == LOAD);
    else move_in_order(team, in, 2, index, (uint32_t *)memory, transfer->kind == LOAD);
}
TWO_BUILDS(, void, move_affine,
           (const Team *team, const Instruction *in, unsigned index, uint8_t *memory, size_t address),
           (team, in, index, memory, address))
