#include "shader/words.h"

enum { HALF = 32, EIGHTH = 8, WORDS_PER_HOST_LINE = 16, WORDS_AHEAD = 256 };

INLINE bool are_spaced_by(const uint32_t *offsets, size_t count, uint32_t step) {
    uint32_t first = offsets[0], differences = 0;
    if (offsets[count - 1] - (uint64_t)first != (count - 1) * step) return false;
    INDEPENDENT for (size_t lane = 0; lane < count; lane++) differences |=
        (offsets[lane] - first) ^ LANE[lane] * step;
    return !differences;
}

INLINE void move_in_a_row(Row *rows, size_t first, size_t count, uint32_t *memory, size_t words, bool loads) {
    for (size_t word = 0; word < words * count; word += WORDS_PER_HOST_LINE)
        __builtin_prefetch(memory + word + (count == HALF ? WORDS_AHEAD * words : 2 * WORDS_PER_HOST_LINE));
    INDEPENDENT for (size_t lane = 0; lane < count; lane++) {
        for (size_t word = 0; word < words; word++) {
            if (loads) rows[word][first + lane] = memory[lane * words + word];
            else memory[lane * words + word] = rows[word][first + lane];
        }
    }
}

/* The host and other GPUs must never see half of an aligned 64-bit value, so pairs move as one. */
INLINE void move_one(Row *rows, size_t lane, uint8_t *memory, size_t words, bool loads) {
    for (size_t word = 0; word + 1 < words; word += 2) {
        volatile uint64_t *pair = (uint64_t *)memory + word / 2;
        if (loads) {
            uint64_t value = *pair;
            rows[word][lane] = value;
            rows[word + 1][lane] = value >> 32;
        } else {
            *pair = rows[word][lane] | (uint64_t)rows[word + 1][lane] << 32;
        }
    }
    if (words % 2 && loads) memcpy(&rows[words - 1][lane], memory + 4 * (words - 1), 4);
    if (words % 2 && !loads) memcpy(memory + 4 * (words - 1), &rows[words - 1][lane], 4);
}

INLINE void move_eight(Row *rows, size_t first, uint8_t *memory, const Row offsets, size_t words,
                       bool loads) {
    uint32_t *start = (uint32_t *)(memory + offsets[first]);
    if (are_spaced_by(offsets + first, EIGHTH, 4 * words))
        return move_in_a_row(rows, first, EIGHTH, start, words, loads);
    if (loads && are_spaced_by(offsets + first, EIGHTH, 0)) {
        uint32_t values[4];
        memcpy(values, start, 4 * words);
        for (size_t word = 0; word < words; word++)
            for (size_t lane = 0; lane < EIGHTH; lane++) rows[word][first + lane] = values[word];
        return;
    }
#pragma GCC unroll 8
    for (size_t lane = 0; lane < EIGHTH; lane++)
        move_one(rows, first + lane, memory + offsets[first + lane], words, loads);
}

INLINE void move_all(Row *rows, uint8_t *memory, const Row offsets, uint64_t lanes, size_t words,
                     bool loads) {
    for (size_t half = 0; lanes; half += HALF, lanes >>= HALF) {
        uint32_t active = lanes;
        if (active == UINT32_MAX && are_spaced_by(offsets + half, HALF, 4 * words)) {
            move_in_a_row(rows, half, HALF, (uint32_t *)(memory + offsets[half]), words, loads);
            continue;
        }
        for (size_t first = half; active; first += EIGHTH, active >>= EIGHTH) {
            if ((uint8_t)active == UINT8_MAX) move_eight(rows, first, memory, offsets, words, loads);
            else
                EACH_ACTIVE_LANE(lane, (uint8_t)active)
                    move_one(rows, first + lane, memory + offsets[first + lane], words, loads);
        }
    }
}

INLINE void by_width(Row *rows, uint8_t *memory, const Row offsets, uint64_t lanes, unsigned bytes,
                     bool loads) {
    if (bytes == 4) move_all(rows, memory, offsets, lanes, 1, loads);
    else if (bytes == 8) move_all(rows, memory, offsets, lanes, 2, loads);
    else if (bytes == 16) move_all(rows, memory, offsets, lanes, 4, loads);
    else move_all(rows, memory, offsets, lanes, 3, loads);
}

INLINE void move_any(const Access *access, uint8_t *memory, const Row offsets, uint64_t lanes) {
    if (access->target) by_width(access->target, memory, offsets, lanes, access->transfer->bytes, true);
    else by_width((Row *)access->data, memory, offsets, lanes, access->transfer->bytes, false);
}

void move_words_baseline(const Access *access, uint8_t *memory, const Row offsets, uint64_t lanes) {
    move_any(access, memory, offsets, lanes);
}

WITH_AVX2 void move_words_avx2(const Access *access, uint8_t *memory, const Row offsets, uint64_t lanes) {
    move_any(access, memory, offsets, lanes);
}
