/* The counter registers of each hardware block. */
#pragma once

#include <stdint.h>

enum { GRBM_GFX_INDEX = 0xc200, CP_PERFMON_CNTL = 0xd808 };
enum { MAX_BLOCKS = 10, MAX_SLOTS = 8, MAX_FILTERS = 3 };

typedef enum { ONE_PER_XCC, ONE_PER_ENGINE, ONE_PER_WGP, ONE_PER_CU, ONE_PER_CHANNEL } Placement;

typedef struct {
    const char *name;
    Placement placement;
    uint16_t event_mask;
    uint16_t selects[MAX_SLOTS], lows[MAX_SLOTS];
    int high_after_low; /* 0 for counters of 32 bits */
} BlockRegisters;

/* A register that lets some work through to the counters, such as that of compute shaders. */
typedef struct {
    uint32_t address, needed_bits; /* for a compute process's work to count */
} Filter;

typedef struct CounterRegisters {
    uint32_t copy_control;  /* with which COPY_DATA reads one into memory */
    unsigned channel_slots; /* that can be addressed, where a chip may have fewer L2 channels */
    Filter filters[MAX_FILTERS];
    BlockRegisters blocks[MAX_BLOCKS];
} CounterRegisters;

extern const CounterRegisters GFX9_COUNTERS, GFX11_COUNTERS, GFX12_COUNTERS;
