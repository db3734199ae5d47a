/* Counts how the lanes of one instruction combine into cache requests, and collide in LDS banks. */
#include "shader/memory_unit.h"

enum { QUAD = 4, COALESCED_GROUP = 16, BANKS = 32 };

static void count_lanes_and_lookups(const Wave *wave, const Instruction *in, bool is_coalesced,
                                    uint64_t lanes, unsigned lookups) {
    uint64_t *tallies = wave->unit->tallies;
    uint64_t quads = (lanes | lanes >> 1 | lanes >> 2 | lanes >> 3) & 0x1111111111111111;
    tallies[TALLY_lanes_read + request_kind(in)] += count_lanes(is_coalesced ? quads : lanes);
    tallies[TALLY_ta_coalesced] += is_coalesced;
    tallies[TALLY_l1_lookups] += lookups;
}

void count_consecutive(const Wave *wave, const Instruction *in, Mapping *mapping, uint64_t address,
                       unsigned size) {
    uint64_t offset = address - mapping->address, sectors[LANES];
    if (wave->gpu->models_coalescer) {
        unsigned groups = LANES / (size <= 4 ? COALESCED_GROUP : QUAD), span = size * LANES / groups;
        unsigned lookups = 0;
        for (uint64_t start = offset; start < offset + size * LANES; start += span)
            lookups += 1 + (start % SECTOR_BYTES + span > SECTOR_BYTES);
        count_lanes_and_lookups(wave, in, size <= 4, ALL_LANES, lookups);
    }
    if (wave->gpu->caches) {
        unsigned count = (offset % SECTOR_BYTES + size * LANES + SECTOR_BYTES - 1) / SECTOR_BYTES;
        for (unsigned i = 0; i < count; i++) sectors[i] = offset / SECTOR_BYTES + i;
        caches_access(wave->gpu, wave->unit, request_kind(in), mapping, sectors, count);
    }
}

/* Narrow accesses go four times as fast when each quad of lanes has one address, or consecutive ones. */
static bool quads_are_regular(const Addresses addresses, unsigned size, uint64_t lanes) {
    for (unsigned quad = 0; quad < LANES; quad += QUAD) {
        uint64_t active = lanes & 0xfull << quad, unequal = 0, scattered = 0;
        unsigned first = active ? __builtin_ctzll(active) : 0;
        EACH_ACTIVE_LANE(lane, active) {
            unequal |= addresses[lane] - addresses[first];
            scattered |= addresses[lane] - addresses[first] - (lane - first) * size;
        }
        if (unequal && scattered) return false;
    }
    return true;
}

typedef struct {
    uint64_t values[2 * LANES];
    unsigned count;
    uint64_t seen; /* a bit for each value modulo 64, which spares most searches */
} SectorSet;

INLINE void add_sector(SectorSet *set, uint64_t sector) {
    if (set->seen >> sector % 64 & 1)
        for (unsigned i = set->count; i-- > 0;)
            if (set->values[i] == sector) return;
    set->seen |= 1ull << sector % 64;
    set->values[set->count++] = sector;
}

INLINE void collect_sectors(SectorSet *set, const Addresses addresses, uint64_t base, unsigned size,
                            uint64_t lanes) {
    set->count = set->seen = 0;
    uint64_t previous = UINT64_MAX;
    EACH_ACTIVE_LANE(lane, lanes) {
        uint64_t offset = addresses[lane] - base, last = (offset + size - 1) / SECTOR_BYTES;
        if (offset / SECTOR_BYTES != last) add_sector(set, last - 1);
        if (last != previous) add_sector(set, last);
        previous = last;
    }
}

void count_scattered(const Wave *wave, const Instruction *in, Mapping *mapping, const Addresses addresses,
                     unsigned size, uint64_t lanes) {
    SectorSet sectors;
    if (wave->gpu->models_coalescer) {
        bool is_coalesced =
            size <= 4 && in->opcode->transfer.kind != ATOMIC && quads_are_regular(addresses, size, lanes);
        unsigned group = is_coalesced ? COALESCED_GROUP : QUAD, lookups = 0;
        for (unsigned first = 0; first < LANES; first += group) {
            collect_sectors(&sectors, addresses, mapping->address, size,
                            lanes & ((1ull << group) - 1) << first);
            lookups += sectors.count;
        }
        count_lanes_and_lookups(wave, in, is_coalesced, lanes, lookups);
    }
    if (wave->gpu->caches) {
        collect_sectors(&sectors, addresses, mapping->address, size, lanes);
        caches_access(wave->gpu, wave->unit, request_kind(in), mapping, sectors.values, sectors.count);
    }
}

/* The cycles for one pass: the most distinct words that any bank has to deliver. */
static unsigned cycles_for(const Row offsets, uint64_t lanes) {
    uint32_t words[BANKS][BANKS];
    uint8_t counts[BANKS] = {0};
    unsigned most = 0;
    EACH_ACTIVE_LANE(lane, lanes) {
        uint32_t word = offsets[lane] / 4, bank = word % BANKS, known = 0;
        while (known < counts[bank] && words[bank][known] != word) known++;
        words[bank][known] = word;
        counts[bank] += known == counts[bank];
        most = counts[bank] > most ? counts[bank] : most;
    }
    return most;
}

/* A pass serves 128 bytes: 32 lanes of one word, 16 of two, or 8 of four. */
void count_bank_conflicts(const Wave *wave, const Row offsets, unsigned size, uint64_t lanes) {
    unsigned group = size <= 4 ? 32 : size == 8 ? 16 : 8;
    for (unsigned first = 0; first < LANES; first += group) {
        unsigned cycles = cycles_for(offsets, lanes & ((1ull << group) - 1) << first);
        wave->tallies[TALLY_lds_passes] += cycles > 0;
        wave->tallies[TALLY_lds_conflict_cycles] += cycles > 0 ? cycles - 1 : 0;
    }
}
