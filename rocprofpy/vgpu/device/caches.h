/* The model of the vector L1 caches and the L2. It only counts: the data always comes from memory. */
#pragma once

#include "device/gpu.h"

typedef enum { REQUEST_READ, REQUEST_WRITE, REQUEST_ATOMIC, REQUEST_ATOMIC_RETURN } RequestKind;

enum { SECTOR_BYTES = 64 };

/* Empty caches for one dispatch alone, so that its counts do not depend on what else runs. */
struct Caches *caches_take(Gpu *gpu);
void caches_return(Gpu *gpu, struct Caches *caches);

/*
 * One instruction's accesses to one buffer: distinct 64-byte sectors, numbered from its start. They are those
 * of `list` or, without one, from `first` on.
 */
typedef void CacheAccess(struct Caches *caches, const ComputeUnit *unit, RequestKind kind,
                         const Mapping *mapping, const uint32_t *list, uint32_t first, unsigned count);
CacheAccess caches_access_baseline, caches_access_avx2;
