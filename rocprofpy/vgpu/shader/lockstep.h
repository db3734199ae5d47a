/*
 * Keeps a workgroup's waves in step where it matters. On silicon they run side by side, and real kernels get
 * away with races because of it: all waves read a word, and a little later one of them replaces it.
 *
 * Here a wave runs alone for as long as it can. It pauses, until the others have come as far, before
 *   - an LDS store, and the first of a run of LDS loads;
 *   - a store to a buffer that it has read since it last paused, unless each lane replaces just what it read.
 */
#pragma once

#include "device/dispatch.h"
#include "shader/instruction.h"

/* In place of an address: the wave read more, or less regularly, than one element for each lane. */
enum { SCATTERED_READS = 1 };

/* The instruction starts again when the wave goes on. */
INLINE const Instruction *pause_before(Wave *wave, const Instruction *in) {
    wave->counts[in->event]--;
    wave->state = WAVE_PAUSED;
    wave->pc = in->address;
    return NULL;
}

INLINE bool must_pause_for_lds(Wave *wave, bool loads) {
    if (loads && wave->lds_read_in_run == wave->gpu->run) return false;
    if (!wave->dispatch->has_several_waves) return false;
    wave->has_paused_for_lds = !wave->has_paused_for_lds;
    wave->lds_read_in_run = loads && !wave->has_paused_for_lds ? wave->gpu->run : 0;
    return wave->has_paused_for_lds;
}

INLINE void note_read(const Wave *wave, Mapping *mapping, uint64_t address) {
    mapping->read_at = mapping->read_in_run == wave->gpu->run ? SCATTERED_READS : address;
    mapping->read_in_run = wave->gpu->run;
}

/* `address` is the first active lane's. */
INLINE bool must_pause_to_store(const Wave *wave, const Mapping *mapping, uint64_t address) {
    return mapping && mapping->read_in_run == wave->gpu->run && mapping->read_at != address &&
           wave->dispatch->has_several_waves;
}
