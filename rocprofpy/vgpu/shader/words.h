/* Loads and stores at 32-bit offsets, which are most of them. Neighbours that are in a row move together. */
#pragma once

#include "shader/affine.h"
#include "shader/memory_unit.h"

INLINE bool is_move(const Transfer *transfer) { return transfer->kind != ATOMIC; }

/* Each lane's bytes are at `memory` plus its offset, and have been checked. The target may be the offsets. */
typedef void MoveWords(const Access *access, uint8_t *memory, const Row offsets, uint64_t lanes);
MoveWords move_words_baseline, move_words_avx2;

/* The same for all active lanes of a team, at the distances of the affine register `address`. `index` is the
 * first of the registers that are loaded or stored. */
typedef void MoveAffine(const Team *team, const Instruction *in, unsigned index, uint8_t *memory,
                        size_t address);
MoveAffine move_affine_baseline, move_affine_avx2;
