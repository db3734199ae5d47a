/* Loads and stores of whole words, which are most of them. Neighbours that are in a row move together. */
#pragma once

#include "shader/affine.h"
#include "shader/memory_unit.h"

INLINE bool moves_words(const Transfer *transfer) { return transfer->kind != ATOMIC && transfer->bytes >= 4; }

/* Each lane's bytes are at `memory` plus its offset, and have been checked. The target may be the offsets. */
typedef void MoveWords(const Access *access, uint8_t *memory, const Row offsets, uint64_t lanes);
MoveWords move_words_baseline, move_words_avx2;

INLINE void move_words(const Wave *wave, const Access *access, uint8_t *memory, const Row offsets,
                       uint64_t lanes) {
    if (wave->gpu->has_avx2) move_words_avx2(access, memory, offsets, lanes);
    else move_words_baseline(access, memory, offsets, lanes);
}
