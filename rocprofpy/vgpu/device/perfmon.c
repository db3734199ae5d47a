#include "device/perfmon.h"

#include <stdlib.h>
#include <string.h>

#include "device/layout.h"
#include "device/perfmon_blocks.h"
#include "fault.h"

enum { MAX_EVENTS = 1024, MAX_UNITS = 128 };
enum { FIRST_REGISTER = 0xd000, REGISTER_COUNT = 0x1000 };
enum { STATE_RESET, STATE_RUN, STATE_STOP, STATE_FIELD = 0xf, LATCH_SAMPLE = 1 << 10 };
#define ALL_ARRAYS (1u << 29)
#define ALL_INSTANCES (1u << 30)
#define ALL_ENGINES (1u << 31)

/* What AMD numbers in a block: a sum of the simulator's own events. */
typedef struct {
    unsigned count;
    uint8_t parts[EVENT_KINDS];
} HardwareEvent;

typedef struct CounterSlot {
    const HardwareEvent *event; /* NULL until it is first selected */
    const uint64_t *counts;
    uint64_t at_start, banked, latched;
    struct CounterSlot *next_selected;
} CounterSlot;

typedef struct {
    uint32_t index; /* GRBM_GFX_INDEX */
    unsigned state;
    CounterSlot *selected;
    CounterSlot counters[MAX_BLOCKS][MAX_SLOTS][MAX_UNITS];
} Xcc;

typedef struct {
    enum { UNKNOWN, SELECT, LOW, HIGH } role : 8;
    uint8_t block, slot;
} Register;

typedef struct Perfmon {
    const BlockRegisters *blocks;
    unsigned engines_per_xcc, channels_per_xcc;
    Register registers[REGISTER_COUNT];
    const HardwareEvent *events[MAX_BLOCKS][MAX_EVENTS];
    Xcc xccs[MAX_XCCS];
} Perfmon;

static uint8_t event_named(const char *name) {
#define EVENT_NAME(name) #name,
    static const char NAMES[][24] = {ALL_EVENTS(EVENT_NAME)};
    for (unsigned event = 0; event < EVENT_KINDS; event++)
        if (strcmp(NAMES[event], name) == 0) return event;
    fault("the library has no event named %s: rebuild it", name);
}

static void read_event(Perfmon *perfmon, char *line) {
    const char *block = strtok_r(line, " \n", &line);
    unsigned number = strtoul(line, &line, 10) % MAX_EVENTS;
    HardwareEvent *event = allocate(sizeof *event);
    for (const char *name; event->count < EVENT_KINDS && (name = strtok_r(line, " \n", &line));)
        event->parts[event->count++] = event_named(name);
    for (unsigned i = 0; i < MAX_BLOCKS && perfmon->blocks[i].name; i++)
        if (strcmp(perfmon->blocks[i].name, block) == 0) perfmon->events[i][number] = event;
}

Perfmon *perfmon_create(const Gpu *gpu, FILE *events) {
    Perfmon *perfmon = reserve_pages(sizeof *perfmon);
    perfmon->engines_per_xcc = gpu->description.shader_engines / gpu->description.xccs;
    perfmon->channels_per_xcc = gpu->description.l2_channels / gpu->description.xccs;
    perfmon->blocks = gpu->description.chip->counters->blocks;
    for (unsigned index = 0; index < MAX_BLOCKS; index++) {
        const BlockRegisters *block = &perfmon->blocks[index];
        for (unsigned slot = 0; slot < MAX_SLOTS && block->selects[slot]; slot++) {
            Register *low = &perfmon->registers[block->lows[slot] - FIRST_REGISTER];
            low[block->high_after_low] = (Register){HIGH, index, slot};
            low[0] = (Register){LOW, index, slot};
            perfmon->registers[block->selects[slot] - FIRST_REGISTER] = (Register){SELECT, index, slot};
        }
    }
    for (char line[1024]; fgets(line, sizeof line, events);) read_event(perfmon, line);
    return perfmon;
}

static uint64_t running_total(const CounterSlot *counter) {
    uint64_t total = 0;
    const HardwareEvent *event = counter->event;
    for (unsigned i = 0; i < event->count; i++) total += counter->counts[event->parts[i]];
    return total;
}

static void control(Xcc *xcc, uint32_t value) {
    unsigned state = value & STATE_FIELD;
    if (state > STATE_STOP || (value & ~(STATE_FIELD | LATCH_SAMPLE)))
        fault("unknown value %#x for CP_PERFMON_CNTL", value);
    for (CounterSlot *counter = xcc->selected; counter; counter = counter->next_selected) {
        if (state == STATE_RESET) {
            counter->banked = counter->latched = 0;
            continue;
        }
        uint64_t total = running_total(counter);
        if (xcc->state == STATE_RUN) counter->banked += total - counter->at_start;
        counter->at_start = total;
        if (value & LATCH_SAMPLE) counter->latched = counter->banked;
    }
    xcc->state = state;
}

typedef struct {
    unsigned first, end;
} Range;

/* The units of one XCC that GRBM_GFX_INDEX picks. */
typedef struct {
    Range engines, arrays, instances;
    unsigned array_count, instance_count;
} Choice;

static Range pick(const BlockRegisters *block, const char *kind, unsigned count, bool all, unsigned chosen) {
    if (all) return (Range){0, count};
    if (chosen >= count)
        fault("GRBM_GFX_INDEX picks %s %u of block %s, which has %u", kind, chosen, block->name, count);
    return (Range){chosen, chosen + 1};
}

static unsigned count_instances(const Gpu *gpu, const BlockRegisters *block) {
    switch (block->placement) {
    case ONE_PER_WGP: return slots_per_array(&gpu->description) / 2;
    case ONE_PER_CU: return slots_per_array(&gpu->description);
    case ONE_PER_CHANNEL:
        return MAX(gpu->perfmon->channels_per_xcc, gpu->description.chip->counters->channel_slots);
    default: return 1;
    }
}

/* On a Radeon, the instance field has a WGP's number above two bits for the block's place in it. */
static unsigned instance_named(const Gpu *gpu, const BlockRegisters *block, unsigned field) {
    unsigned per_wgp = block->placement == ONE_PER_WGP ? 1 : block->placement == ONE_PER_CU ? 2 : 0;
    if (!per_wgp || !gpu->description.chip->has_workgroup_processors) return field;
    return field / 4 * per_wgp + pick(block, "in a WGP the instance", per_wgp, false, field % 4).first;
}

static Choice choose_units(const Gpu *gpu, const BlockRegisters *block, uint32_t index) {
    bool in_arrays = block->placement == ONE_PER_WGP || block->placement == ONE_PER_CU;
    bool in_engines = in_arrays || block->placement == ONE_PER_ENGINE;
    unsigned engines = in_engines ? gpu->perfmon->engines_per_xcc : 1;
    unsigned arrays = in_arrays ? gpu->description.arrays_per_engine : 1;
    unsigned instances = count_instances(gpu, block);
    unsigned instance = index & ALL_INSTANCES ? 0 : instance_named(gpu, block, index & 0xff);
    return (Choice){
        .engines = pick(block, "engine", engines, (index & ALL_ENGINES) || !in_engines, index >> 16 & 0xff),
        .arrays = pick(block, "array", arrays, (index & ALL_ARRAYS) || !in_arrays, index >> 8 & 0xff),
        .instances = pick(block, "instance", instances, index & ALL_INSTANCES, instance),
        .array_count = arrays,
        .instance_count = instances,
    };
}

static unsigned unit_at(const Choice *choice, unsigned engine, unsigned array, unsigned instance) {
    return (engine * choice->array_count + array) * choice->instance_count + instance;
}

/* As on silicon, a WGP that is fused off answers with a neighbour's count. An absent L2 channel gives 0. */
static const uint64_t *counts_of(const Gpu *gpu, const BlockRegisters *block, unsigned xcc, unsigned unit) {
    static const EventCounts NOTHING;
    unsigned first_engine = xcc * gpu->perfmon->engines_per_xcc, channels = gpu->perfmon->channels_per_xcc;
    switch (block->placement) {
    case ONE_PER_WGP: return gpu->engine_counts[unit ^ is_fused_off(&gpu->description, unit)];
    case ONE_PER_CU:
        return gpu->cu_counts[first_engine * MAX_CUS_PER_ENGINE +
                              (unit ^ 2 * is_fused_off(&gpu->description, unit / 2))];
    case ONE_PER_CHANNEL: return unit < channels ? gpu->channel_counts[xcc * channels + unit] : NOTHING;
    default: return gpu->engine_counts[first_engine + unit];
    }
}

static void start_models_for(Gpu *gpu, const HardwareEvent *event) {
    for (unsigned i = 0; i < event->count; i++) {
        EventKind part = event->parts[i];
        if (part >= FIRST_CACHE_MODEL_EVENT) gpu->models_caches = true;
        else if (part >= FIRST_COALESCER_EVENT) gpu->models_coalescer = true;
        else if (part >= FIRST_LDS_MODEL_EVENT) gpu->models_lds = true;
    }
}

static void select_in_unit(Gpu *gpu, unsigned xcc_index, Register target, unsigned unit,
                           const HardwareEvent *event) {
    Xcc *xcc = &gpu->perfmon->xccs[xcc_index];
    CounterSlot *counter = &xcc->counters[target.block][target.slot][unit];
    if (counter->event == event) return;
    if (!counter->event) {
        counter->counts = counts_of(gpu, &gpu->perfmon->blocks[target.block], xcc_index, unit);
        counter->next_selected = xcc->selected;
        xcc->selected = counter;
    }
    start_models_for(gpu, event);
    counter->event = event;
    counter->at_start = running_total(counter);
}

static void select_event(Gpu *gpu, unsigned xcc, Register target, uint32_t value) {
    const BlockRegisters *block = &gpu->perfmon->blocks[target.block];
    const HardwareEvent *event = gpu->perfmon->events[target.block][value & block->event_mask];
    if (!event)
        fault("event %u of block %s was selected, which the virtual %s cannot count",
              value & block->event_mask, block->name, gpu->description.chip->name);
    Choice choice = choose_units(gpu, block, gpu->perfmon->xccs[xcc].index);
    for (unsigned engine = choice.engines.first; engine < choice.engines.end; engine++)
        for (unsigned array = choice.arrays.first; array < choice.arrays.end; array++)
            for (unsigned instance = choice.instances.first; instance < choice.instances.end; instance++)
                select_in_unit(gpu, xcc, target, unit_at(&choice, engine, array, instance), event);
}

/* Profilers leave the filters open for compute work, and nothing else is simulated. */
static bool write_filter(const Gpu *gpu, uint32_t address, uint32_t value) {
    const Filter *filters = gpu->description.chip->counters->filters;
    for (const Filter *filter = filters; filter < filters + MAX_FILTERS; filter++) {
        if (filter->address != address) continue;
        if (filter->needed_bits & ~value)
            fault("the value %#x for register %#x would keep kernels from being counted", value, address);
        return true;
    }
    return false;
}

static Register register_at(const Perfmon *perfmon, uint32_t address) {
    return address - FIRST_REGISTER < REGISTER_COUNT ? perfmon->registers[address - FIRST_REGISTER]
                                                     : (Register){0};
}

void perfmon_write(Gpu *gpu, unsigned xcc, uint32_t address, uint32_t value) {
    switch (address) {
    case GRBM_GFX_INDEX: gpu->perfmon->xccs[xcc].index = value; return;
    case CP_PERFMON_CNTL: control(&gpu->perfmon->xccs[xcc], value); return;
    }
    Register target = register_at(gpu->perfmon, address);
    if (target.role == SELECT) select_event(gpu, xcc, target, value);
    else if (!write_filter(gpu, address, value))
        fault("a PM4 command wrote the unknown register %#x", address);
}

uint32_t perfmon_read(Gpu *gpu, unsigned xcc_index, uint32_t address) {
    Register source = register_at(gpu->perfmon, address);
    if (source.role != LOW && source.role != HIGH)
        fault("a PM4 command read the unknown register %#x", address);
    const BlockRegisters *block = &gpu->perfmon->blocks[source.block];
    const Xcc *xcc = &gpu->perfmon->xccs[xcc_index];
    Choice choice = choose_units(gpu, block, xcc->index);
    if (choice.engines.end - choice.engines.first > 1 || choice.arrays.end - choice.arrays.first > 1 ||
        choice.instances.end - choice.instances.first > 1)
        fault("a counter of block %s was read while GRBM_GFX_INDEX picked several units", block->name);
    unsigned unit = unit_at(&choice, choice.engines.first, choice.arrays.first, choice.instances.first);
    const CounterSlot *counter = &xcc->counters[source.block][source.slot][unit];
    if (!counter->event)
        fault("counter %u of block %s was read, but no event was selected for it", source.slot, block->name);
    return source.role == HIGH ? counter->latched >> 32 : counter->latched;
}
