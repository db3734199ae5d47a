/*
 * A dispatch's events by the instruction that caused them, for `run --by-line`. They are kept only when
 * ROCPROFPY_VGPU_INSTRUCTION_COUNTS names a folder, and are written to a file there as the dispatch ends.
 */
#pragma once

#include "device/dispatch.h"

typedef struct {
    uint64_t address, *counts;
} InstructionRow;

/* One worker's share, as a hash table that is at most half full. */
typedef struct InstructionCounts {
    InstructionRow *rows;
    uint64_t mask, used;
} InstructionCounts;

bool instruction_counts_are_wanted(void);
/* NULL unless the dispatch keeps them. */
InstructionCounts *instruction_counts_of(Dispatch *dispatch, unsigned worker);
/* Writes all workers' counts, and frees them. */
void instruction_counts_write(Dispatch *dispatch);
uint64_t *add_instruction_row(InstructionCounts *table, uint64_t address);

static inline InstructionRow *row_for(const InstructionCounts *table, uint64_t address) {
    for (uint64_t slot = address / 4;; slot++) {
        InstructionRow *row = &table->rows[slot & table->mask];
        if (row->address == address || !row->address) return row;
    }
}

static inline uint64_t *counts_of_instruction(InstructionCounts *table, uint64_t address) {
    return row_for(table, address)->counts ?: add_instruction_row(table, address);
}
