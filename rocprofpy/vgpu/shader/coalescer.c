/* Counts how the lanes of one instruction combine into cache requests. */
#include "device/batches.h"
#include "shader/memory_unit.h"

enum { QUAD = 4, COALESCED_GROUP = 16 };
#define FIRST_IN_QUADS 0x1111111111111111ull
#define FIRST_IN_COALESCED_GROUPS 0x0001000100010001

INLINE uint64_t quads_of(uint64_t lanes) {
    return (lanes | lanes >> 1 | lanes >> 2 | lanes >> 3) & FIRST_IN_QUADS;
}

INLINE void count_lanes_and_lookups(const Wave *wave, const Instruction *in, bool is_coalesced,
                                    uint64_t lanes, unsigned lookups) {
    tally_in_unit(wave, EVENT_lanes_read + request_kind(in),
                  count_lanes(is_coalesced ? quads_of(lanes) : lanes));
    tally_in_unit(wave, EVENT_ta_coalesced, is_coalesced);
    tally_in_unit(wave, EVENT_l1_lookups, lookups);
}

INLINE CacheRequest *draft_request(const Wave *wave, const Instruction *in, const Mapping *mapping,
                                   bool is_listed) {
    CacheRequest *request = journal_draft(&wave->group->batch->journal);
    request->instruction = in->address;
    request->buffer = mapping->handle;
    request->buffer_tags = mapping->size / BYTES_PER_TAG + 1;
    request->unit = wave->unit->index;
    request->kind = request_kind(in);
    request->is_listed = is_listed;
    return request;
}

/* All the wave's lanes, on consecutive elements from `offset` in the buffer. */
INLINE void count_consecutive(const Wave *wave, const Instruction *in, const Mapping *mapping,
                              uint64_t offset, unsigned size) {
    unsigned sectors = (offset % SECTOR_BYTES + size * in->lanes + SECTOR_BYTES - 1) / SECTOR_BYTES;
    if (wave->gpu->models_coalescer) {
        /* One for each group, and another wherever a sector ends inside a group. */
        bool is_coalesced = size <= 4;
        unsigned splits = offset & (size * (is_coalesced ? COALESCED_GROUP : QUAD) - 1) ? sectors - 1 : 0;
        unsigned groups = is_coalesced ? in->lanes / COALESCED_GROUP : in->lanes / QUAD;
        count_lanes_and_lookups(wave, in, is_coalesced, all_lanes_of(in), groups + splits);
    }
    if (!wave->dispatch->caches) return;
    CacheRequest *request = draft_request(wave, in, mapping, false);
    request->count = sectors;
    request->sectors[0] = offset / SECTOR_BYTES;
    journal_keep(&wave->group->batch->journal, request);
}

/* Where each lane's bytes lie in the buffer. The first entries are spare, so that every lane has some before
 * it. */
enum { SPARE = 8 };
typedef struct {
    _Alignas(32) uint32_t offsets[SPARE + LANES], sectors[SPARE + LANES];
} Footprint;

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
    const uint32_t *offsets = print->offsets + SPARE, *before = offsets - 1;
    uint64_t same = THOSE_WHERE(lanes, lane, offsets[lane] == before[lane]);
    uint64_t onward = THOSE_WHERE(lanes, lane, offsets[lane] == before[lane] + size);
    uint64_t regular = (same >> 1 & same >> 2 & same >> 3) | (onward >> 1 & onward >> 2 & onward >> 3);
    /* The others may still be, without their idle lanes. */
    EACH_ACTIVE_LANE(first, quads_of(lanes) & ~(regular & lanes))
        if (!quad_is_regular(offsets, size, lanes & 0xfull << first)) return false;
    return true;
}

/* Remembers where in the list a sector of each hash was last put. Stale entries do no harm. */
enum { PLACES = 1024 };
static _Thread_local __attribute__((tls_model("initial-exec"))) uint8_t places[PLACES];

INLINE unsigned hash_of(uint32_t sector) { return (sector ^ sector >> 10 ^ sector >> 20) % PLACES; }

/* Returns the new count. */
INLINE unsigned add_sector(uint32_t *restrict sectors, unsigned count, uint32_t sector) {
    uint8_t *place = &places[hash_of(sector)];
    if (*place < count && hash_of(sectors[*place]) == hash_of(sector))
        for (unsigned i = *place + 1; i-- > 0;)
            if (sectors[i] == sector) return count;
    *place = count;
    sectors[count] = sector;
    return count + 1;
}

INLINE unsigned distinct_sectors(uint32_t *list, const uint32_t *sectors, uint64_t lanes,
                                 uint64_t straddling) {
    unsigned count = 0;
    EACH_ACTIVE_LANE(lane, lanes) {
        count = add_sector(list, count, sectors[lane]);
        if (straddling >> lane & 1) count = add_sector(list, count, sectors[lane] + 1);
    }
    return count;
}

/* The lanes whose sector is that of the active lane `distance` before. */
INLINE uint64_t repeats(const uint32_t *sectors, uint64_t lanes, unsigned distance) {
    return THOSE_WHERE(lanes & lanes << distance, lane, sectors[lane] == sectors[lane - distance]);
}

INLINE void count_footprint(const Wave *wave, const Instruction *in, const Mapping *mapping, Footprint *print,
                            unsigned size, uint64_t lanes) {
    const uint32_t *offsets = print->offsets + SPARE, *sectors = print->sectors + SPARE;
    for (unsigned i = 0; i < SPARE; i++) print->offsets[i] = print->sectors[i] = 0;
    uint64_t straddling =
        THOSE_WHERE(lanes, lane, (int32_t)(offsets[lane] % SECTOR_BYTES + size) > SECTOR_BYTES);
    uint64_t repeating = repeats(sectors, lanes, 1), moving_on = (lanes & ~repeating) | straddling;
    if (wave->gpu->models_coalescer) {
        bool is_coalesced =
            size <= 4 && in->opcode->transfer.kind != ATOMIC && quads_are_regular(print, size, lanes);
        unsigned lookups = 0;
        if (!is_coalesced && !straddling) {
            uint64_t seen_in_quad = (repeating & FIRST_IN_QUADS * 0xe) |
                                    (repeats(sectors, lanes, 2) & FIRST_IN_QUADS * 0xc) |
                                    (repeats(sectors, lanes, 3) & FIRST_IN_QUADS * 0x8);
            lookups = count_lanes(lanes & ~seen_in_quad);
        } else {
            uint64_t firsts = is_coalesced ? FIRST_IN_COALESCED_GROUPS : FIRST_IN_QUADS;
            uint64_t group = is_coalesced ? 0xffff : 0xf, leaders = moving_on | (lanes & firsts);
            uint32_t list[2 * COALESCED_GROUP];
            EACH_ACTIVE_LANE(first, firsts) {
                uint64_t own = leaders & group << first;
                lookups += (own & (own - 1)) || straddling ? distinct_sectors(list, sectors, own, straddling)
                                                           : own != 0;
            }
        }
        count_lanes_and_lookups(wave, in, is_coalesced, lanes, lookups);
    }
    if (!wave->dispatch->caches) return;
    CacheRequest *request = draft_request(wave, in, mapping, true);
    request->count = distinct_sectors(request->sectors, sectors, moving_on, straddling);
    journal_keep(&wave->group->batch->journal, request);
}

/* Which slots of scratch a workgroup gets depends on the other threads, so the model always sees the first.
 */
INLINE uint64_t modelled_start(const Wave *wave, const Mapping *mapping, uint64_t address) {
    bool is_scratch = address - wave->scratch < wave->scratch_bytes;
    return mapping->address +
           (is_scratch ? (uint64_t)wave->group->first_scratch_slot * wave->scratch_bytes : 0);
}

INLINE void by_addresses(const Wave *wave, const Instruction *in, const Mapping *mapping,
                         const Addresses addresses, unsigned size, uint64_t lanes) {
    Footprint print;
    uint64_t start = modelled_start(wave, mapping, addresses[__builtin_ctzll(lanes)]);
    EACH_LANE(lane) {
        print.offsets[SPARE + lane] = addresses[lane] - start;
        print.sectors[SPARE + lane] = (addresses[lane] - start) / SECTOR_BYTES;
    }
    count_footprint(wave, in, mapping, &print, size, lanes);
}
TWO_BUILDS(static, void, by_addresses,
           (const Wave *wave, const Instruction *in, const Mapping *mapping, const Addresses addresses,
            unsigned size, uint64_t lanes),
           (wave, in, mapping, addresses, size, lanes))

void count_scattered(const Wave *wave, const Instruction *in, const Mapping *mapping,
                     const Addresses addresses, unsigned size, uint64_t lanes) {
    BEST_BUILD(by_addresses, wave, in, mapping, addresses, size, lanes);
}

INLINE void by_offsets(const Wave *wave, const Instruction *in, const Mapping *mapping, uint64_t origin,
                       const Row offsets, uint64_t lanes) {
    uint64_t distance = origin - mapping->address;
    uint32_t size = in->opcode->transfer.bytes, first = offsets[0];
    if (lanes == all_lanes_of(in) && size != 12 && (distance + first) % 4 == 0 &&
        (in->lanes == LANES ? are_spaced_by(offsets, LANES, size) : are_spaced_by(offsets, 32, size)))
        return count_consecutive(wave, in, mapping, distance + first, size);
    Footprint print;
    EACH_LANE(lane) {
        uint32_t offset = print.offsets[SPARE + lane] = (uint32_t)distance % SECTOR_BYTES + offsets[lane];
        print.sectors[SPARE + lane] = (uint32_t)(distance / SECTOR_BYTES) + offset / SECTOR_BYTES;
    }
    count_footprint(wave, in, mapping, &print, size, lanes);
}
TWO_BUILDS(static, void, by_offsets,
           (const Wave *wave, const Instruction *in, const Mapping *mapping, uint64_t origin,
            const Row offsets, uint64_t lanes),
           (wave, in, mapping, origin, offsets, lanes))

void count_offsets(const Wave *wave, const Instruction *in, const Mapping *mapping, uint64_t origin,
                   const Row offsets, uint64_t lanes) {
    BEST_BUILD(by_offsets, wave, in, mapping, origin, offsets, lanes);
}
