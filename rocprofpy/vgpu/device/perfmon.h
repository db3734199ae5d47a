/* The performance counter registers: the only way to see the event counts. */
#pragma once

#include "device/gpu.h"

/* `events` has a line for each hardware event: its block, its number and the simulator's events that it adds
 * up. */
struct Perfmon *perfmon_create(const Gpu *gpu, FILE *events);
void perfmon_write(Gpu *gpu, unsigned xcc, uint32_t address, uint32_t value);
uint32_t perfmon_read(Gpu *gpu, unsigned xcc, uint32_t address);
