#include "device/layout.h"

#include "fault.h"

/* The slot of an engine's `position`th CU. Its shader arrays take turns, a pair of CUs at a time. */
static unsigned slot_in_engine(const Description *shape, unsigned engine, unsigned position) {
    for (unsigned pair = 0;; pair++) {
        unsigned array = pair % shape->arrays_per_engine;
        unsigned slot = array * slots_per_array(shape) + pair / shape->arrays_per_engine * 2;
        if (is_fused_off(shape, (engine * MAX_CUS_PER_ENGINE + slot) / 2)) continue;
        if (position < 2) return slot + position;
        position -= 2;
    }
}

/* Consecutive workgroups go to consecutive units: across the XCCs first, then the engines of each. */
void lay_out_gpu(Gpu *gpu) {
    const Description *shape = &gpu->description;
    unsigned engines_per_xcc = shape->shader_engines / shape->xccs, sequencers = sequencers_per_engine(shape);
    gpu->engine_counts = allocate(count_sequencers(shape) * sizeof(EventCounts));
    gpu->cu_counts = allocate(count_unit_slots(shape) * sizeof(EventCounts));
    gpu->channel_counts = allocate(shape->l2_channels * sizeof(EventCounts));
    gpu->compute_units = allocate(shape->compute_units * sizeof(ComputeUnit));
    for (unsigned index = 0; index < shape->compute_units; index++) {
        ComputeUnit *unit = &gpu->compute_units[index];
        unit->index = index;
        unit->next = &gpu->compute_units[(index + 1) % shape->compute_units];
        unit->xcc = index % shape->xccs;
        unit->engine_in_xcc = index / shape->xccs % engines_per_xcc;
        unsigned engine = unit->xcc * engines_per_xcc + unit->engine_in_xcc;
        unit->slot = slot_in_engine(shape, engine, index / shape->shader_engines);
        unsigned place = engine * MAX_CUS_PER_ENGINE + unit->slot;
        unit->engine_counts = gpu->engine_counts[place * sequencers / MAX_CUS_PER_ENGINE];
        unit->counts = gpu->cu_counts[place];
    }
}
