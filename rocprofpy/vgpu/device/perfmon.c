#include "device/perfmon.h"

#include <stdlib.h>
#include <string.h>

#include "device/perfmon_blocks.h"
#include "fault.h"

enum { BLOCK_COUNT = COUNT_OF(BLOCKS), MAX_EVENTS = 1024, MAX_UNITS = 128 };
enum { FIRST_REGISTER = 0xd000, REGISTER_COUNT = 0x1000 };
enum { STATE_RESET, STATE_RUN, STATE_STOP, STATE_FIELD = 0xf, LATCH_SAMPLE = 1 << 10 };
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
    CounterSlot counters[BLOCK_COUNT][MAX_SLOTS][MAX_UNITS];
} Xcc;

typedef struct {
    enum { UNKNOWN, SELECT, LOW, HIGH } role : 8;
    uint8_t block, slot;
} Register;

typedef struct Perfmon {
    unsigned engines_per_xcc, channels_per_xcc;
    Register registers[REGISTER_COUNT];
    const HardwareEvent *events[BLOCK_COUNT][MAX_EVENTS];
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
    for (unsigned i = 0; i < BLOCK_COUNT; i++)
        if (strcmp(BLOCKS[i].name, block) == 0) perfmon->events[i][number] = event;
}

Perfmon *perfmon_create(const Gpu *gpu, FILE *events) {
    Perfmon *perfmon = reserve_pages(sizeof *perfmon);
    perfmon->engines_per_xcc = gpu->description.shader_engines / gpu->description.xccs;
    perfmon->channels_per_xcc = gpu->description.l2_channels / gpu->description.xccs;
    for (unsigned block = 0; block < BLOCK_COUNT; block++) {
        for (unsigned slot = 0; slot < MAX_SLOTS && BLOCKS[block].selects[slot]; slot++) {
            Register *low = &perfmon->registers[BLOCKS[block].lows[slot] - FIRST_REGISTER];
            low[0] = (Register){LOW, block, slot};
            low[BLOCKS[block].high_after_low] = (Register){HIGH, block, slot};
            perfmon->registers[BLOCKS[block].selects[slot] - FIRST_REGISTER] =
                (Register){SELECT, block, slot};
        }
    }
    for (char line[1024]; fgets(line, sizeof line, events);) read_event(perfmon, line);
    return perfmon;
}

static uint64_t running_total(const CounterSlot *counter) {
    uint64_t total = 0;
    for (unsigned i = 0; i < counter->event->count; i++) total += counter->counts[counter->event->parts[i]];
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

/* The units of one XCC that GRBM_GFX_INDEX picks: unit = engine * instance_count + instance. */
typedef struct {
    Range engines, instances;
    unsigned instance_count;
} Choice;

static Range pick(const BlockRegisters *block, const char *kind, unsigned count, bool all, unsigned chosen) {
    if (all) return (Range){0, count};
    if (chosen >= count)
        fault("GRBM_GFX_INDEX picks %s %u of block %s, which has %u", kind, chosen, block->name, count);
    return (Range){chosen, chosen + 1};
}

static Choice choose_units(const Perfmon *perfmon, const BlockRegisters *block, uint32_t index) {
    bool in_engines = block->placement == ONE_PER_ENGINE || block->placement == ONE_PER_CU;
    unsigned instances = block->placement == ONE_PER_CU        ? MAX_CUS_PER_ENGINE
                         : block->placement == ONE_PER_CHANNEL ? perfmon->channels_per_xcc
                                                               : 1;
    unsigned engines = in_engines ? perfmon->engines_per_xcc : 1;
    return (Choice){
        .engines = pick(block, "engine", engines, (index & ALL_ENGINES) || !in_engines, index >> 16 & 0xff),
        .instances = pick(block, "instance", instances, index & ALL_INSTANCES, index & 0xff),
        .instance_count = instances,
    };
}

static const uint64_t *counts_of(const Gpu *gpu, const BlockRegisters *block, unsigned xcc, unsigned unit) {
    unsigned first_engine = xcc * gpu->perfmon->engines_per_xcc;
    switch (block->placement) {
    case ONE_PER_CU: return gpu->cu_counts[first_engine * MAX_CUS_PER_ENGINE + unit];
    case ONE_PER_CHANNEL: return gpu->channel_counts[xcc * gpu->perfmon->channels_per_xcc + unit];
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

static void select_event(Gpu *gpu, unsigned xcc_index, Register target, uint32_t value) {
    const BlockRegisters *block = &BLOCKS[target.block];
    const HardwareEvent *event = gpu->perfmon->events[target.block][value & block->event_mask];
    if (!event)
        fault("event %u of block %s was selected, which the virtual %s cannot count",
              value & block->event_mask, block->name, gpu->description.chip->name);
    Xcc *xcc = &gpu->perfmon->xccs[xcc_index];
    Choice choice = choose_units(gpu->perfmon, block, xcc->index);
    for (unsigned engine = choice.engines.first; engine < choice.engines.end; engine++) {
        for (unsigned instance = choice.instances.first; instance < choice.instances.end; instance++) {
            unsigned unit = engine * choice.instance_count + instance;
            CounterSlot *counter = &xcc->counters[target.block][target.slot][unit];
            if (counter->event == event) continue;
            if (!counter->event) {
                counter->counts = counts_of(gpu, block, xcc_index, unit);
                counter->next_selected = xcc->selected;
                xcc->selected = counter;
            }
            start_models_for(gpu, event);
            counter->event = event;
            counter->at_start = running_total(counter);
        }
    }
}

static Register register_at(const Perfmon *perfmon, uint32_t address) {
    return address - FIRST_REGISTER < REGISTER_COUNT ? perfmon->registers[address - FIRST_REGISTER]
                                                     : (Register){0};
}

void perfmon_write(Gpu *gpu, unsigned xcc, uint32_t address, uint32_t value) {
    switch (address) {
    case GRBM_GFX_INDEX: gpu->perfmon->xccs[xcc].index = value; return;
    case CP_PERFMON_CNTL: control(&gpu->perfmon->xccs[xcc], value); return;
    /* Clock gating, and filters by shader stage and compute unit that profilers leave wide open. */
    case RLC_PERFMON_CLK_CNTL:
    case SQ_PERFCOUNTER_CTRL:
    case SQ_PERFCOUNTER_MASK: return;
    }
    Register target = register_at(gpu->perfmon, address);
    if (target.role != SELECT) fault("a PM4 command wrote the unknown register %#x", address);
    select_event(gpu, xcc, target, value);
}

uint32_t perfmon_read(Gpu *gpu, unsigned xcc_index, uint32_t address) {
    Register source = register_at(gpu->perfmon, address);
    if (source.role != LOW && source.role != HIGH)
        fault("a PM4 command read the unknown register %#x", address);
    const BlockRegisters *block = &BLOCKS[source.block];
    const Xcc *xcc = &gpu->perfmon->xccs[xcc_index];
    Choice choice = choose_units(gpu->perfmon, block, xcc->index);
    if (choice.engines.end - choice.engines.first > 1 || choice.instances.end - choice.instances.first > 1)
        fault("a counter of block %s was read while GRBM_GFX_INDEX picked several units", block->name);
    unsigned unit = choice.engines.first * choice.instance_count + choice.instances.first;
    const CounterSlot *counter = &xcc->counters[source.block][source.slot][unit];
    if (!counter->event)
        fault("counter %u of block %s was read, but no event was selected for it", source.slot, block->name);
    return source.role == HIGH ? counter->latched >> 32 : counter->latched;
}
