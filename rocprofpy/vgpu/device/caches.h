/* The model of the vector L1 caches and the L2. It only counts: the data always comes from memory. */
#pragma once

#include "device/gpu.h"

typedef enum { REQUEST_READ, REQUEST_WRITE, REQUEST_ATOMIC, REQUEST_ATOMIC_RETURN } RequestKind;

enum { SECTOR_BYTES = 64, BYTES_PER_TAG = 2048, MOST_SECTORS = 128 };

/* Empty caches for one dispatch alone, so that its counts do not depend on what else runs. */
struct Caches *caches_take(Gpu *gpu);
void caches_return(Gpu *gpu, struct Caches *caches);

/* One instruction's accesses to one buffer: distinct 64-byte sectors, numbered from its start. */
typedef struct {
    uint64_t instruction; /* its address */
    uint32_t buffer, buffer_tags;
    uint16_t unit;
    uint8_t kind, count;
    bool is_listed; /* or they are in a row from the first */
    _Alignas(4) uint32_t sectors[];
} __attribute__((packed, aligned(4))) CacheRequest;

enum { LARGEST_CACHE_REQUEST = sizeof(CacheRequest) + MOST_SECTORS * sizeof(uint32_t) };

static inline size_t bytes_of_request(const CacheRequest *request) {
    return sizeof *request + (request->is_listed ? request->count : 1) * sizeof *request->sectors;
}

struct InstructionCounts;

/* Serves requests that lie end to end. `by_instruction` may be NULL. */
void caches_serve(struct Caches *caches, const uint8_t *requests, size_t bytes,
                  struct InstructionCounts *by_instruction);
