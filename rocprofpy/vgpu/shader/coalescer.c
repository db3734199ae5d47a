/* Counts how the lanes of one instruction combine into cache requests. */
#include "device/dispatch.h"
#include "shader/memory_unit.h"

enum { QUAD = 4, COALESCED_GROUP = 16 };
#define FIRST_IN_QUADS 0x1111111111111111
#define FIRST_IN_COALESCED_GROUPS 0x0001000100010001

INLINE void count_lanes_and_lookups(const Wave *wave, const Instruction *in, bool is_coalesced,
                                    uint64_t lanes, unsigned lookups) {
    uint64_t *counts = wave->unit->counts;
    uint64_t quads = (lanes | lanes >> 1 | lanes >> 2 | lanes >> 3) & FIRST_IN_QUADS;
    counts[EVENT_lanes_read + request_kind(in)] +=
        lanes == ALL_LANES && is_coalesced ? LANES / QUAD : count_lanes(is_coalesced ? quads : lanes);
    counts[EVENT_ta_coalesced] += is_coalesced;
    counts[EVENT_l1_lookups] += lookups;
}

INLINE void go_through_caches(const Wave *wave, const Instruction *in, const Mapping *mapping,
                              const uint32_t *list, uint32_t first, unsigned count) {
    struct Caches *caches = wave->dispatch->caches;
    if (wave->gpu->has_avx2)
        caches_access_avx2(caches, wave->unit, request_kind(in), mapping, list, first, count);
    else caches_access_baseline(caches, wave->unit, request_kind(in), mapping, list, first, count);
}

void count_consecutive(const Wave *wave, const Instruction *in, const Mapping *mapping, uint64_t address,
                       unsigned size) {
    uint64_t offset = address - mapping->address;
    unsigned sectors = (offset % SECTOR_BYTES + size * LANES + SECTOR_BYTES - 1) / SECTOR_BYTES;
    if (wave->gpu->models_coalescer) {
        /* One for each group, and another wherever a sector ends inside a group. */
        bool is_coalesced = size <= 4;
        unsigned group = is_coalesced ? COALESCED_GROUP : QUAD,
                 splits = offset & (size * group - 1) ? sectors - 1 : 0;
        count_lanes_and_lookups(wave, in, is_coalesced, ALL_LANES, LANES / group + splits);
    }
    if (wave->dispatch->caches) go_through_caches(wave, in, mapping, NULL, offset / SECTOR_BYTES, sectors);
}

/* Where each lane's bytes lie in the buffer. Entry 0 is spare, so that every lane has one before it. */
typedef struct {
    uint32_t offsets[1 + LANES], sectors[1 + LANES];
    uint64_t straddling, moving_on;
} Footprint;

INLINE void measure(Footprint *print, const Addresses addresses, uint64_t base, unsigned size,
                    uint64_t lanes) {
    print->offsets[0] = print->sectors[0] = 0;
    EACH_LANE(lane) {
        print->offsets[1 + lane] = addresses[lane] - base;
        print->sectors[1 + lane] = (addresses[lane] - base) / SECTOR_BYTES;
    }
    print->straddling = LANES_WHERE(lane, print->offsets[1 + lane] % SECTOR_BYTES + size > SECTOR_BYTES);
    uint64_t changes = LANES_WHERE(lane, print->sectors[1 + lane] != print->sectors[lane]);
    print->moving_on = lanes & (changes | ~(lanes << 1) | print->straddling);
}

INLINE bool quad_is_regular(const uint32_t *offsets, unsigned size, uint64_t lanes) {
    uint32_t unequal = 0, scattered = 0, first = lanes ? __builtin_ctzll(lanes) : 0;
    EACH_ACTIVE_LANE(lane, lanes) {
        unequal |= offsets[lane] - offsets[first];
        scattered |= offsets[lane] - offsets[first] - (lane - first) * size;
    }
    return !unequal || !scattered;
}

/* Narrow accesses go four times as fast when each quad of lanes has one address, or consecutive ones. */
INLINE bool quads_are_regular(const Footprint *print, unsigned size, uint64_t lanes) {
    const uint32_t *offsets = print->offsets + 1, *before = print->offsets;
    uint64_t same = LANES_WHERE(lane, offsets[lane] == before[lane]);
    uint64_t onward = LANES_WHERE(lane, offsets[lane] == before[lane] + size);
    uint64_t regular = (same >> 1 & same >> 2 & same >> 3) | (onward >> 1 & onward >> 2 & onward >> 3);
    /* The others may still be, without their idle lanes. */
    EACH_ACTIVE_LANE(first, FIRST_IN_QUADS & ~regular)
        if (!quad_is_regular(offsets, size, lanes & 0xfull << first)) return false;
    return true;
}

/* `seen` has a bit for a hash of each sector, which spares most searches. Returns the new count. */
INLINE unsigned add_sector(uint32_t *sectors, unsigned count, uint64_t *seen, uint32_t sector) {
    uint64_t bit = 1ull << (sector ^ sector >> 6) % 64;
    for (unsigned i = *seen & bit ? count : 0; i-- > 0;)
        if (sectors[i] == sector) return count;
    *seen |= bit;
    sectors[count] = sector;
    return count + 1;
}

INLINE unsigned distinct_sectors(uint32_t *sectors, const Footprint *print, uint64_t lanes) {
    unsigned count = 0;
    uint64_t seen = 0;
    EACH_ACTIVE_LANE(lane, lanes) {
        count = add_sector(sectors, count, &seen, print->sectors[1 + lane]);
        if (print->straddling >> lane & 1)
            count = add_sector(sectors, count, &seen, print->sectors[1 + lane] + 1);
    }
    return count;
}

INLINE void count_any(const Wave *wave, const Instruction *in, const Mapping *mapping,
                      const Addresses addresses, unsigned size, uint64_t lanes) {
    Footprint print;
    uint32_t sectors[2 * LANES];
    measure(&print, addresses, mapping->address, size, lanes);
    if (wave->gpu->models_coalescer) {
        bool is_coalesced =
            size <= 4 && in->opcode->transfer.kind != ATOMIC && quads_are_regular(&print, size, lanes);
        uint64_t firsts = is_coalesced ? FIRST_IN_COALESCED_GROUPS : FIRST_IN_QUADS;
        uint64_t group = is_coalesced ? 0xffff : 0xf, leaders = print.moving_on | (lanes & firsts);
        unsigned lookups = 0;
        EACH_ACTIVE_LANE(first, firsts)
            lookups += distinct_sectors(sectors, &print, leaders & group << first);
        count_lanes_and_lookups(wave, in, is_coalesced, lanes, lookups);
    }
    if (wave->dispatch->caches)
        go_through_caches(wave, in, mapping, sectors, 0, distinct_sectors(sectors, &print, print.moving_on));
}
TWO_BUILDS(static, void, count_any,
           (const Wave *wave, const Instruction *in, const Mapping *mapping, const Addresses addresses,
            unsigned size, uint64_t lanes),
           (wave, in, mapping, addresses, size, lanes))

void count_scattered(const Wave *wave, const Instruction *in, const Mapping *mapping,
                     const Addresses addresses, unsigned size, uint64_t lanes) {
    (wave->gpu->has_avx2 ? count_any_avx2 : count_any_baseline)(wave, in, mapping, addresses, size, lanes);
}
