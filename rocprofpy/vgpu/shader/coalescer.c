/* Counts how the lanes of one instruction combine into cache requests. */
#include "device/batches.h"
#include "shader/affine.h"
#include "shader/memory_unit.h"

enum { QUAD = 4, COALESCED_GROUP = 16 };
#define FIRST_IN_QUADS 0x1111111111111111ull
#define FIRST_IN_COALESCED_GROUPS 0x0001000100010001

INLINE uint64_t quads_of(uint64_t lanes) {
    return (lanes | lanes >> 1 | lanes >> 2 | lanes >> 3) & FIRST_IN_QUADS;
}

/* What one wave's access asks of the caches. */
typedef struct {
    bool is_coalesced, is_listed; /* or the sectors are in a row from the first */
    unsigned lookups, count;
    _Alignas(32) uint32_t sectors[MOST_SECTORS];
} Demand;

typedef struct {
    bool lookups, sectors;
} Wanted;

INLINE Wanted wanted_by(const Wave *wave) {
    return (Wanted){wave->gpu->models_coalescer, wave->dispatch->caches};
}

/* Counts the demand, with its sectors moved on by `distance`. */
INLINE void book(const Wave *wave, const Instruction *in, const Mapping *mapping,
                 const Demand *restrict demand, uint64_t lanes, uint32_t distance) {
    if (wave->gpu->models_coalescer) {
        tally_in_unit(wave, EVENT_lanes_read + request_kind(in),
                      count_lanes(demand->is_coalesced ? quads_of(lanes) : lanes));
        tally_in_unit(wave, EVENT_ta_coalesced, demand->is_coalesced);
        tally_in_unit(wave, EVENT_l1_lookups, demand->lookups);
    }
    if (!wave->dispatch->caches) return;
    Journal *journal = &wave->group->batch->journal;
    CacheRequest *request = journal_draft(journal);
    request->instruction = in->address;
    request->buffer = mapping->handle;
    request->buffer_tags = mapping->size / BYTES_PER_TAG + 1;
    request->unit = wave->unit->index;
    request->kind = request_kind(in);
    request->is_listed = demand->is_listed;
    request->count = demand->count;
    if (!demand->is_listed) request->sectors[0] = demand->sectors[0] + distance;
    for (size_t i = 0; demand->is_listed && i < demand->count; i += 8)
        EIGHT_AT(request->sectors + i) = EIGHT_AT(demand->sectors + i) + distance;
    journal_keep(journal, request);
}

/* All the wave's lanes, on consecutive elements from `offset`. */
INLINE void demand_consecutive(Demand *demand, const Instruction *in, uint64_t offset, unsigned size) {
    demand->is_listed = false;
    demand->sectors[0] = offset / SECTOR_BYTES;
    demand->count = (offset % SECTOR_BYTES + size * in->lanes + SECTOR_BYTES - 1) / SECTOR_BYTES;
    demand->is_coalesced = size <= 4;
    /* One for each group, and another wherever a sector ends inside a group. */
    unsigned splits = offset & (size * (size <= 4 ? COALESCED_GROUP : QUAD) - 1) ? demand->count - 1 : 0;
    demand->lookups = (size <= 4 ? in->lanes / COALESCED_GROUP : in->lanes / QUAD) + splits;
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

/* A list's number, at the hash of each sector that it holds. Stale entries only cost a search. */
enum { HASH_BITS = 10 };
static _Thread_local __attribute__((tls_model("initial-exec"))) uint8_t lists_made, holders[1 << HASH_BITS];

/* Returns the new count. */
INLINE size_t add_sector(uint32_t *restrict list, uint8_t number, size_t count, uint32_t sector) {
    uint8_t *holder = &holders[sector * 0x9e3779b9 >> (32 - HASH_BITS)];
    if (__builtin_expect(*holder == number, 0))
        for (size_t i = count; i-- > 0;)
            if (list[i] == sector) return count;
    *holder = number;
    list[count] = sector;
    return count + 1;
}

INLINE unsigned distinct_sectors(uint32_t *list, const uint32_t *sectors, uint64_t lanes,
                                 uint64_t straddling) {
    uint8_t number = ++lists_made;
    size_t count = 0;
    EACH_ACTIVE_LANE(lane, lanes) {
        count = add_sector(list, number, count, sectors[lane]);
        if (straddling && (straddling >> lane & 1))
            count = add_sector(list, number, count, sectors[lane] + 1);
    }
    return count;
}

/* The lanes whose sector is that of the active lane `distance` before. */
INLINE uint64_t repeats(const uint32_t *sectors, uint64_t lanes, unsigned distance) {
    return THOSE_WHERE(lanes & lanes << distance, lane, sectors[lane] == sectors[lane - distance]);
}

INLINE unsigned count_lookups(const uint32_t *sectors, bool is_coalesced, uint64_t lanes, uint64_t repeating,
                              uint64_t straddling) {
    if (!is_coalesced && !straddling) {
        uint64_t seen_in_quad = (repeating & FIRST_IN_QUADS * 0xe) |
                                (repeats(sectors, lanes, 2) & FIRST_IN_QUADS * 0xc) |
                                (repeats(sectors, lanes, 3) & FIRST_IN_QUADS * 0x8);
        return count_lanes(lanes & ~seen_in_quad);
    }
    uint64_t firsts = is_coalesced ? FIRST_IN_COALESCED_GROUPS : FIRST_IN_QUADS;
    uint64_t group = is_coalesced ? 0xffff : 0xf, leaders = (lanes & (~repeating | firsts)) | straddling;
    uint32_t list[2 * COALESCED_GROUP];
    unsigned lookups = 0;
    EACH_ACTIVE_LANE(first, firsts) {
        uint64_t own = leaders & group << first;
        lookups +=
            (own & (own - 1)) || straddling ? distinct_sectors(list, sectors, own, straddling) : own != 0;
    }
    return lookups;
}

INLINE void demand_footprint(Demand *demand, Wanted wanted, const Instruction *in, Footprint *print,
                             unsigned size, uint64_t lanes) {
    const uint32_t *offsets = print->offsets + SPARE, *sectors = print->sectors + SPARE;
    for (unsigned i = 0; i < SPARE; i++) print->offsets[i] = print->sectors[i] = 0;
    uint64_t straddling =
        THOSE_WHERE(lanes, lane, (int32_t)(offsets[lane] % SECTOR_BYTES + size) > SECTOR_BYTES);
    uint64_t repeating = repeats(sectors, lanes, 1), moving_on = (lanes & ~repeating) | straddling;
    demand->is_coalesced = wanted.lookups && size <= 4 && in->opcode->transfer.kind != ATOMIC &&
                           quads_are_regular(print, size, lanes);
    demand->lookups =
        wanted.lookups ? count_lookups(sectors, demand->is_coalesced, lanes, repeating, straddling) : 0;
    demand->is_listed = true;
    demand->count = wanted.sectors ? distinct_sectors(demand->sectors, sectors, moving_on, straddling) : 0;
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
    Demand demand;
    demand_footprint(&demand, wanted_by(wave), in, &print, size, lanes);
    book(wave, in, mapping, &demand, lanes, 0);
}
TWO_BUILDS(static, void, by_addresses,
           (const Wave *wave, const Instruction *in, const Mapping *mapping, const Addresses addresses,
            unsigned size, uint64_t lanes),
           (wave, in, mapping, addresses, size, lanes))

void count_scattered(const Wave *wave, const Instruction *in, const Mapping *mapping,
                     const Addresses addresses, unsigned size, uint64_t lanes) {
    BEST_BUILD(by_addresses, wave, in, mapping, addresses, size, lanes);
}

/* The offsets count from `start` in a sector that is numbered 0. */
INLINE void demand_offsets(Demand *demand, Wanted wanted, const Instruction *in, uint32_t start,
                           const Row offsets, uint64_t lanes) {
    uint32_t size = in->opcode->transfer.bytes, first = start + offsets[0];
    if (lanes == all_lanes_of(in) && size != 12 && first % 4 == 0 &&
        (in->lanes == LANES ? are_spaced_by(offsets, LANES, size) : are_spaced_by(offsets, 32, size)))
        return demand_consecutive(demand, in, first, size);
    Footprint print;
    EACH_LANE(lane) {
        print.offsets[SPARE + lane] = start + offsets[lane];
        print.sectors[SPARE + lane] = (start + offsets[lane]) / SECTOR_BYTES;
    }
    demand_footprint(demand, wanted, in, &print, size, lanes);
}

INLINE void by_offsets(const Wave *wave, const Instruction *in, const Mapping *mapping, uint64_t origin,
                       const Row offsets, uint64_t lanes) {
    uint64_t distance = origin - mapping->address;
    Demand demand;
    demand_offsets(&demand, wanted_by(wave), in, distance % SECTOR_BYTES, offsets, lanes);
    book(wave, in, mapping, &demand, lanes, distance / SECTOR_BYTES);
}
TWO_BUILDS(static, void, by_offsets,
           (const Wave *wave, const Instruction *in, const Mapping *mapping, uint64_t origin,
            const Row offsets, uint64_t lanes),
           (wave, in, mapping, origin, offsets, lanes))

void count_offsets(const Wave *wave, const Instruction *in, const Mapping *mapping, uint64_t origin,
                   const Row offsets, uint64_t lanes) {
    BEST_BUILD(by_offsets, wave, in, mapping, origin, offsets, lanes);
}

/* A kernel repeats a few shapes of access at many places, so each thread remembers the latest. */
typedef struct {
    uint32_t steps[LANE_STEPS];
    uint8_t start, size, kind, width;
    uint64_t lanes;
    Demand demand;
} Shape;

enum { REMEMBERED_BITS = 6 };
static _Thread_local __attribute__((tls_model("initial-exec"))) Shape *remembered;

INLINE const Demand *demand_of_shape(const Instruction *in, const uint32_t *steps, const Row offsets,
                                     uint8_t start, uint64_t lanes) {
    const Transfer *transfer = &in->opcode->transfer;
    uint64_t hash = (in->address + start * 0x10001 + lanes * 0x101) * 0x9e3779b97f4a7c15;
    Shape *shape = &remembered[hash >> (64 - REMEMBERED_BITS)];
    if (shape->lanes == lanes && shape->start == start && shape->size == transfer->bytes &&
        shape->kind == transfer->kind && shape->width == in->lanes &&
        !memcmp(shape->steps, steps, sizeof shape->steps))
        return &shape->demand;
    memcpy(shape->steps, steps, sizeof shape->steps);
    shape->start = start, shape->size = transfer->bytes, shape->kind = transfer->kind;
    shape->width = in->lanes, shape->lanes = lanes;
    demand_offsets(&shape->demand, (Wanted){true, true}, in, start, offsets, lanes);
    return &shape->demand;
}

INLINE void by_steps(const Team *team, const Instruction *in, const Mapping *mapping, uint64_t address,
                     const uint32_t *steps) {
    Distances distances;
    measure_distances(&distances, steps);
    const Demand *demand = NULL;
    uint64_t latest_lanes = 0, latest_start = 0;
    EACH_WAVE(wave, team) {
        uint64_t lanes = active_lanes(wave);
        if (!lanes) continue;
        uint64_t distance = address - mapping->address + distance_of_wave(&distances, wave, in->lanes);
        if (lanes != latest_lanes || distance % SECTOR_BYTES != latest_start)
            demand = demand_of_shape(in, steps, distances.of_lane, latest_start = distance % SECTOR_BYTES,
                                     latest_lanes = lanes);
        book(wave, in, mapping, demand, lanes, distance / SECTOR_BYTES);
    }
}
TWO_BUILDS(static, void, by_steps,
           (const Team *team, const Instruction *in, const Mapping *mapping, uint64_t address,
            const uint32_t *steps),
           (team, in, mapping, address, steps))

void count_affine(const Team *team, const Instruction *in, const Mapping *mapping, uint64_t address,
                  const uint32_t *steps) {
    if (!remembered) remembered = reserve_pages(sizeof(Shape) << REMEMBERED_BITS);
    BEST_BUILD(by_steps, team, in, mapping, address, steps);
}
