/* A wavefront: 64 lanes that share an instruction stream. */
#pragma once

#include <string.h>

#include "device/gpu.h"

enum { LANES = 64 };
#define ALL_LANES UINT64_MAX

/* One vector register. A 64-bit value takes two consecutive rows. */
typedef uint32_t Row[LANES];

/* Scalar registers have the numbers that instructions use. The last three pairs are ours. */
enum { FLAT_SCRATCH = 102, VCC = 106, M0 = 124, EXEC = 126, ARCHITECTED_SCALARS = 128 };
enum { ALWAYS_ZERO = 130, SCC = 132, DISCARDED = 134 };
enum { SCALAR_SLOTS = 144 };
/* The spare rows keep the widest operand inside the wave, whatever register it starts at. */
enum { FIRST_AGPR = 256, VECTOR_SLOTS = 512 + 32 };

enum { MODE_KEEP_F32_DENORMALS = 0x30, MODE_KEEP_OTHER_DENORMALS = 0xc0, MODE_ROUNDING = 0xf };
enum { MODE_DX10_CLAMP = 1 << 8, MODE_IEEE = 1 << 9, MODE_LIMIT_OVERFLOW = 1 << 23, MODE_INDEXING = 1 << 27 };
/* States that take some vector instructions off the fast path. */
enum { UNUSUAL_F32 = 1, UNUSUAL_F16_F64 = 2, UNUSUAL_INDEXING = 4 };

typedef enum { WAVE_READY, WAVE_AT_BARRIER, WAVE_AT_GRID_BARRIER, WAVE_ENDED } WaveState;

typedef struct Wave {
    Gpu *gpu;
    const struct Dispatch *dispatch;
    struct Workgroup *group;
    const ComputeUnit *unit;
    uint64_t *counts, *unit_counts; /* see tally() */
    uint64_t *instruction_counts;   /* of the one that is running, or NULL */
    uint64_t pc;                    /* current only while the wave is not running */
    WaveState state;
    unsigned index;
    unsigned budget; /* backward branches left in this slice */
    uint32_t mode, unusual;
    unsigned touched; /* the access bits of the buffers it used, for stalls.c */
    uint8_t *lds;
    uint32_t lds_bytes, scratch_bytes;
    uint64_t scratch;
    uint64_t barrier_address;
    uint32_t grid_barrier, grid_generation;
    _Alignas(64) uint32_t s[SCALAR_SLOTS];
    _Alignas(64) Row spare[2][4][2]; /* for two operations: three sources and a result */
    _Alignas(64) Row v[VECTOR_SLOTS];
} Wave;

/* Counts events of the running instruction, in the wave's shader engine or in its compute unit. */
static inline void tally(const Wave *wave, EventKind event, uint64_t count) {
    wave->counts[event] += count;
    if (wave->instruction_counts) wave->instruction_counts[event] += count;
}

static inline void tally_in_unit(const Wave *wave, EventKind event, uint64_t count) {
    wave->unit_counts[event] += count;
    if (wave->instruction_counts) wave->instruction_counts[event] += count;
}

/* The HW_ID register: the wave's slot and SIMD, its compute unit and its engine. */
static inline uint32_t gfx9_hardware_id(const Wave *wave) {
    return wave->index / 4 | wave->index % 4 << 4 | wave->unit->slot << 8 | wave->unit->engine_in_xcc << 13;
}

/* A fault that names the kernel and the instruction at `address`. */
__attribute__((noreturn, cold, format(printf, 3, 4))) void wave_fault_at(const Wave *wave, uint64_t address,
                                                                         const char *format, ...);

static inline uint64_t scalar_pair(const Wave *wave, unsigned index) {
    uint64_t value;
    memcpy(&value, &wave->s[index], sizeof value);
    return value;
}

static inline void set_scalar_pair(Wave *wave, unsigned index, uint64_t value) {
    memcpy(&wave->s[index], &value, sizeof value);
}

static inline uint64_t active_lanes(const Wave *wave) { return scalar_pair(wave, EXEC); }

static inline void set_mode(Wave *wave, uint32_t mode) {
    wave->mode = mode;
    wave->unusual =
        ((mode & 0x33) != MODE_KEEP_F32_DENORMALS ? UNUSUAL_F32 : 0) |
        ((mode & (0xcc | MODE_LIMIT_OVERFLOW)) != MODE_KEEP_OTHER_DENORMALS ? UNUSUAL_F16_F64 : 0) |
        (mode & MODE_INDEXING ? UNUSUAL_INDEXING : 0);
}
