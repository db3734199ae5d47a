/* Where each compute unit lies in the chip, and so which counters see its work. */
#pragma once

#include "device/gpu.h"

/* The units that count instructions: one for each shader engine, or on Radeon for each pair of CUs (WGP). */
static inline unsigned sequencers_per_engine(const Description *shape) {
    return shape->chip->has_workgroup_processors ? MAX_CUS_PER_ENGINE / 2 : 1;
}

static inline unsigned count_sequencers(const Description *shape) {
    return shape->shader_engines * sequencers_per_engine(shape);
}

static inline unsigned count_unit_slots(const Description *shape) {
    return shape->shader_engines * MAX_CUS_PER_ENGINE;
}

/* Shader arrays have room for this many CUs, whether or not they are all there. */
static inline unsigned slots_per_array(const Description *shape) {
    return MAX_CUS_PER_ENGINE / shape->arrays_per_engine;
}

/* WGPs are numbered through the whole chip, engine by engine and array by array. */
static inline bool is_fused_off(const Description *shape, unsigned wgp) {
    return wgp < 64 && (shape->fused_off_wgps >> wgp & 1);
}

/* Makes the GPU's compute units, and the event counts of all its parts. */
void lay_out_gpu(Gpu *gpu);
