/* The simulator has no clock of its own, so instructions are sampled in proportion to how often they run. A
 * sampled wave is always issuing: there are no stalls to report. */
#include "device/sampling.h"

#include "device/layout.h"
#include "device/queue.h"
#include "driver/events.h"
#include "shader/instruction.h"

typedef struct {
    uint64_t pc, exec;
    uint32_t workgroup_id[3], wave_and_xcc, hardware_id, snapshot, waves_on_unit, unused;
    uint64_t ticks, key;
} Sample;

/* The GPU fills one half while ROCr empties the other. */
typedef struct {
    _Atomic uint64_t cursor; /* the half in the top bit, and the next slot below it */
    uint32_t capacity, unused;
    struct {
        _Atomic uint32_t written;
        uint32_t watermark;
        uint64_t signal;
    } halves[2];
    uint64_t reserved[2];
    Sample samples[];
} SampleBuffer;

enum { SNAPSHOT_VALID = 1, SNAPSHOT_ISSUED = 2, SNAPSHOT_TYPE_SHIFT = 3 };
enum {
    TYPE_VALU,
    TYPE_MATRIX,
    TYPE_SCALAR,
    TYPE_TEX,
    TYPE_LDS,
    TYPE_FLAT,
    TYPE_MESSAGE = 7,
    TYPE_OTHER = 12
};

static unsigned instruction_type(const Instruction *in) {
    switch (in->event) {
    case EVENT_salu:
    case EVENT_smem: return TYPE_SCALAR;
    case EVENT_lds:
    case EVENT_lds_load ... EVENT_lds_atomic:
    case EVENT_gds: return TYPE_LDS;
    case EVENT_flat_read ... EVENT_flat_atomic_return: return TYPE_FLAT;
    case EVENT_buffer_read ... EVENT_buffer_control: return TYPE_TEX;
    case EVENT_mfma_i8 ... EVENT_mfma_f64: return TYPE_MATRIX;
    case EVENT_message: return TYPE_MESSAGE;
    case EVENT_branch:
    case EVENT_internal: return TYPE_OTHER;
    default: return TYPE_VALU;
    }
}

/* On a Radeon, ROCr's trap handler packs the fields anew. */
static uint32_t hardware_id(const Wave *wave) {
    const Description *shape = &wave->gpu->description;
    unsigned slot = wave->unit->slot, engine = wave->unit->engine_in_xcc, simd = wave->index % 4;
    if (!shape->chip->has_workgroup_processors) return gfx9_hardware_id(wave);
    unsigned array = slot / slots_per_array(shape), processor = slot % slots_per_array(shape) / 2;
    return wave->index / 4 | processor << 10 | simd << 14 | array << 16 | engine << 18;
}

static Sample sample_of(const Wave *wave, const Instruction *in) {
    Sample sample = {
        .pc = in->address,
        .exec = active_lanes(wave),
        .wave_and_xcc = wave->index | wave->unit->xcc << 8,
        .workgroup_id = {wave->group->id[0], wave->group->id[1], wave->group->id[2]},
        .hardware_id = hardware_id(wave),
        .ticks = gpu_ticks(),
        .key = dispatch_key(wave->dispatch),
    };
    if (wave->gpu->sampling.method == STOCHASTIC) {
        sample.snapshot = SNAPSHOT_VALID | SNAPSHOT_ISSUED | instruction_type(in) << SNAPSHOT_TYPE_SHIFT;
        sample.waves_on_unit = wave->group->waves_alive;
    }
    return sample;
}

/* NULL where the program has freed it, which on silicon would be a page fault. */
static void *reach(const Gpu *gpu, uint64_t address, uint64_t bytes) {
    const Mapping *mapping = search_mappings(&gpu->memory, address);
    return allows(mapping, address, bytes, ACCESS_WRITE) ? bytes_at(mapping, address) : NULL;
}

static SampleBuffer *find_buffer(const Gpu *gpu) {
    const uint64_t *addresses = reach(gpu, gpu->sampling.trap_memory, 2 * sizeof *addresses);
    uint64_t address = addresses ? addresses[gpu->sampling.method == STOCHASTIC] : 0;
    SampleBuffer *buffer = reach(gpu, address, sizeof *buffer);
    return buffer ? reach(gpu, address, sizeof *buffer + 2ull * buffer->capacity * sizeof(Sample)) : NULL;
}

static void tell_host(const Gpu *gpu, uint64_t handle) {
    AmdSignal *signal = reach(gpu, handle, sizeof *signal);
    if (!signal) return;
    signal->value = 0;
    if (signal->mailbox) event_set(signal->event_id);
}

/* The cursor goes on past the end of a full half, which is how ROCr counts the lost ones. */
static void take_sample(const Wave *wave, const Instruction *in) {
    SampleBuffer *buffer = find_buffer(wave->gpu);
    if (!buffer) return;
    uint64_t cursor = buffer->cursor++, half = cursor >> 63, slot = cursor & INT64_MAX;
    if (slot >= buffer->capacity) return;
    buffer->samples[half * buffer->capacity + slot] = sample_of(wave, in);
    if (buffer->halves[half].written++ == buffer->halves[half].watermark)
        tell_host(wave->gpu, buffer->halves[half].signal);
}

/* Even gaps would lock onto the length of a loop. These are spread from 1 to nearly twice the mean. */
static uint64_t draw_gap(uint64_t mean) {
    static __thread uint64_t state;
    state = state * 6364136223846793005ull + 1442695040888963407ull;
    return 1 + (state >> 24) % (2 * mean - 1);
}

void sampling_offer(const Wave *wave, const Instruction *in) {
    static __thread uint64_t passed, gap, mean_of_gap;
    uint64_t mean = wave->gpu->sampling.instructions_per_sample;
    if (mean != mean_of_gap) gap = draw_gap(mean_of_gap = mean);
    if (++passed < gap) return;
    passed = 0;
    gap = draw_gap(mean);
    take_sample(wave, in);
}
