/* The model of the vector L1 caches and the L2. It only counts: the data always comes from memory. */
#pragma once

#include "device/gpu.h"

typedef enum { REQUEST_READ, REQUEST_WRITE, REQUEST_ATOMIC, REQUEST_ATOMIC_RETURN } RequestKind;

enum { SECTOR_BYTES = 64 };

void caches_start(Gpu *gpu);
void caches_empty(struct Caches *caches);
/* One instruction's accesses to one buffer: distinct 64-byte sectors, numbered from its start. */
void caches_access(Gpu *gpu, const ComputeUnit *unit, RequestKind kind, Mapping *mapping,
                   const uint64_t *sectors, unsigned count);
