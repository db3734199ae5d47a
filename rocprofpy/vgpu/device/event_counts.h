/* The events that the simulator counts. _counters.py builds AMD's counters from these names. */
#pragma once

#include <stdint.h>

// clang-format off
#define FLOAT_EVENTS(X, type) X(add_##type) X(mul_##type) X(fma_##type) X(trans_##type)
#define PACKED_EVENTS(X, type) X(packed_add_##type) X(packed_mul_##type) X(packed_fma_##type)
#define MATRIX_EVENTS(X, kind) \
    X(kind##_i8) X(kind##_f6f4) X(kind##_f8) X(kind##_f16) X(kind##_bf16) X(kind##_xf32) X(kind##_f32) X(kind##_f64)

/* Each instruction adds one to exactly one of these, in its shader engine. */
#define INSTRUCTION_EVENTS(X)                                             \
    X(internal) X(salu) X(smem) X(branch) X(message) X(lds) X(gds)         \
    X(lds_load) X(lds_store) X(lds_atomic) PACKED_EVENTS(X, f16) PACKED_EVENTS(X, f32) \
    X(flat_read) X(flat_write) X(flat_atomic) X(flat_atomic_return)        \
    X(buffer_read) X(buffer_write) X(buffer_atomic) X(buffer_atomic_return) \
    X(buffer_control) X(valu_other) X(int32) X(int64) X(cvt)               \
    FLOAT_EVENTS(X, f16) FLOAT_EVENTS(X, f32) FLOAT_EVENTS(X, f64) MATRIX_EVENTS(X, mfma)

#define ENGINE_EVENTS(X)                                                   \
    X(workgroups) X(waves) X(work_items) X(valu_lanes)                      \
    X(waves_under_16) X(waves_under_32) X(waves_under_48) X(waves_under_64) \
    X(waves_full) X(flat_lds) X(flat_lds_only) X(second_halves) MATRIX_EVENTS(X, mops)

#define COMPUTE_UNIT_EVENTS(X)                          \
    X(ta_flat_read) X(ta_flat_write) X(ta_flat_atomic) \
    X(ta_buffer_read) X(ta_buffer_write) X(ta_buffer_atomic)

/* The rest cost time, and are kept only once a counter has asked for them. */
#define LDS_MODEL_EVENTS(X) \
    X(lds_passes) X(lds_conflict_cycles) X(lds_64b_loaded) X(lds_64b_stored) X(lds_64b_updated)

#define COALESCER_EVENTS(X) \
    X(lanes_read) X(lanes_written) X(lanes_atomic) X(lanes_atomic_return) X(ta_coalesced) X(l1_lookups)

#define CACHE_MODEL_EVENTS(X)                                      \
    X(l1_read_misses) X(l1_writes) X(l1_atomics) X(l1_atomics_return) \
    X(l2_read_hits) X(l2_read_misses) X(l2_write_hits) X(l2_write_misses) \
    X(l2_atomic_hits) X(l2_atomic_misses) X(l2_lines_dirtied) X(l2_halves_dirtied)

#define ALL_EVENTS(X)                                             \
    INSTRUCTION_EVENTS(X) ENGINE_EVENTS(X) COMPUTE_UNIT_EVENTS(X) \
    LDS_MODEL_EVENTS(X) COALESCER_EVENTS(X) CACHE_MODEL_EVENTS(X)
// clang-format on

#define EVENT_ENUMERATOR(name) EVENT_##name,
typedef enum { ALL_EVENTS(EVENT_ENUMERATOR) EVENT_KINDS } EventKind;

#define FIRST_LDS_MODEL_EVENT EVENT_lds_passes
#define FIRST_COALESCER_EVENT EVENT_lanes_read
#define FIRST_CACHE_MODEL_EVENT EVENT_l1_read_misses

/* The running totals of one shader engine, compute unit or L2 channel. They are never reset. */
typedef uint64_t EventCounts[EVENT_KINDS];
