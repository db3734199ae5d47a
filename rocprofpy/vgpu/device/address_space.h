/* One GPU's page tables: the buffers mapped to it, sorted by address. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define LDS_APERTURE (1ull << 48)
#define SCRATCH_APERTURE (2ull << 48)

enum { PAGE_BYTES = 4096 };
/* The last says that the host, another GPU or another process can be expected to write there. */
enum { ACCESS_READ = 1, ACCESS_WRITE = 2, ACCESS_EXECUTE = 4, ACCESS_BY_OTHERS = 8 };

/* A pointer to a mapping is good until the GPU is next paused. */
typedef struct Mapping {
    uint64_t address, size;
    uint8_t *bytes;
    unsigned access;
    struct Instruction *_Atomic decoded; /* an entry for each word, once a wave has run here */
    uint32_t handle;                     /* the driver's: small, and unique among the buffers that exist */
} Mapping;

typedef struct {
    Mapping *mappings;
    uint32_t count, capacity;
    /* Pinned host memory has a GPU address, and on Instinct also its own. These may overlap, and come last.
     */
    Mapping *pinned;
    uint32_t pinned_count;
} AddressSpace;

void address_space_insert(AddressSpace *space, const Mapping *mapping);
void address_space_remove(AddressSpace *space, uint64_t address);
void address_space_pin(AddressSpace *space, const Mapping *mapping);
void address_space_unpin(AddressSpace *space, uint32_t handle);
void address_space_forget_code(AddressSpace *space, uint64_t address, uint64_t size);
bool address_space_is_free(const AddressSpace *space, uint64_t address, uint64_t size);
Mapping *search_mappings(const AddressSpace *space, uint64_t address);
Mapping *search_mappings_and_hint(const AddressSpace *space, uint64_t address, uint32_t *hint);

/* Completes "... at ADDRESS, which " for an access that is not allowed. */
const char *access_problem(const AddressSpace *space, uint64_t address, uint64_t size, unsigned access);

/* The bytes behind a range that the command processor uses, or a fault that names `what` they were. */
void *translate(AddressSpace *space, uint64_t address, uint64_t size, unsigned access, const char *what);

/*
 * Copies a range that may span several buffers, which the virtual memory calls put end to end: into `bytes`
 * for ACCESS_READ, and from there for ACCESS_WRITE. False if some of it is not allowed.
 */
bool copy_across_buffers(const AddressSpace *space, uint64_t address, void *bytes, uint64_t size,
                         unsigned access);

/* `hint` remembers where the caller's last search ended. Any value is safe, so threads may share it. */
static inline Mapping *find_mapping(const AddressSpace *space, uint64_t address, uint32_t *hint) {
    uint32_t index = __atomic_load_n(hint, __ATOMIC_RELAXED);
    Mapping *guess = space->mappings + index;
    if (__builtin_expect(index < space->count && address - guess->address < guess->size, 1)) return guess;
    return search_mappings_and_hint(space, address, hint);
}

static inline uint64_t bytes_left(const Mapping *mapping, uint64_t address) {
    return mapping->address + mapping->size - address;
}

/* `mapping` is NULL or contains `address`. */
static inline bool allows(const Mapping *mapping, uint64_t address, uint64_t size, unsigned access) {
    return mapping && size <= bytes_left(mapping, address) && !(access & ~mapping->access);
}

static inline uint8_t *bytes_at(const Mapping *mapping, uint64_t address) {
    return mapping->bytes + (address - mapping->address);
}
