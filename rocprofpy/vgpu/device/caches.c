/*
 * Both levels are set-associative and evict the least recently used line. L1 is write-through and allocates
 * on reads only. L2 is write-back, with 128-byte lines of two halves.
 *
 * Addresses change from run to run, so a line is known by its offset in its buffer. A buffer gets a range of
 * tags when the dispatch first touches it. Later dispatches get other tags, which empties the caches for
 * free.
 */
#include "device/caches.h"

#include <emmintrin.h>
#include <string.h>

#include "fault.h"
#include "shader/lanes.h"

enum { WAYS = 8, L2_LINE_BYTES = 128, BYTES_PER_TAG = 2048, SETS_BETWEEN_BUFFERS = 1237 };
/* An entry is a tag above these flags. */
enum { DIRTY_HALVES = 3, FILLED = 4, FLAG_BITS = 3, FLAGS = 7, HALF_OF_ALL_TAGS = 1 << (31 - FLAG_BITS) };

/* The most recently used comes first. */
typedef union {
    uint32_t ways[WAYS];
    __m128i halves[2];
} Set;

typedef struct {
    Set *sets;
    unsigned set_bits; /* of each compute unit's, or each XCC's */
    size_t bytes;
} Level;

typedef struct {
    uint32_t first_tag, skew;
} Buffer;

typedef struct Caches {
    Level l1, l2;
    unsigned l1_sector_shift, channels_per_xcc;
    Tallies *channels;
    Buffer *buffers; /* by the mapping's handle */
    uint32_t buffer_count, first_current_tag, next_tag, next_skew;
    struct Caches *next_free;
} Caches;

static Level create_level(unsigned copies, uint64_t bytes, unsigned line_bytes) {
    unsigned sets = bytes / line_bytes / WAYS;
    return (Level){reserve_pages(copies * sets * sizeof(Set)), __builtin_ctz(sets),
                   copies * sets * sizeof(Set)};
}

static Caches *create(const Gpu *gpu) {
    const Description *shape = &gpu->description;
    Caches *caches = allocate(sizeof *caches);
    caches->l1 = create_level(shape->compute_units, shape->l1_bytes, shape->l1_line_bytes);
    caches->l2 = create_level(shape->xccs, shape->l2_bytes_per_xcc, L2_LINE_BYTES);
    caches->l1_sector_shift = shape->l1_line_bytes > SECTOR_BYTES;
    caches->channels_per_xcc = shape->l2_channels / shape->xccs;
    caches->channels = gpu->channel_tallies;
    caches->next_tag = 1;
    return caches;
}

Caches *caches_take(Gpu *gpu) {
    Caches *caches = gpu->free_caches ? gpu->free_caches : create(gpu);
    gpu->free_caches = caches->next_free;
    if (caches->next_tag > HALF_OF_ALL_TAGS) {
        memset(caches->l1.sets, 0, caches->l1.bytes);
        memset(caches->l2.sets, 0, caches->l2.bytes);
        caches->buffer_count = 0;
        caches->next_tag = 1;
    }
    caches->first_current_tag = caches->next_tag;
    caches->next_skew = 0;
    return caches;
}

void caches_return(Gpu *gpu, Caches *caches) {
    caches->next_free = gpu->free_caches;
    gpu->free_caches = caches;
}

static void add_buffer(Caches *caches, const Mapping *mapping) {
    if (mapping->handle >= caches->buffer_count) {
        uint32_t count = 2 * mapping->handle + 1, known = caches->buffer_count;
        caches->buffers = reallocate(caches->buffers, count * sizeof(Buffer));
        memset(caches->buffers + known, 0, (count - known) * sizeof(Buffer));
        caches->buffer_count = count;
    }
    caches->buffers[mapping->handle] = (Buffer){caches->next_tag, caches->next_skew};
    caches->next_tag += mapping->size / BYTES_PER_TAG + 1;
    caches->next_skew += SETS_BETWEEN_BUFFERS;
}

INLINE Buffer buffer_of(Caches *caches, const Mapping *mapping) {
    uint32_t handle = mapping->handle;
    if (handle >= caches->buffer_count || caches->buffers[handle].first_tag < caches->first_current_tag)
        add_buffer(caches, mapping);
    return caches->buffers[handle];
}

/* Where a line belongs, and whether it is there. */
typedef struct {
    Set *set;
    uint32_t entry; /* without flags if it is not */
    unsigned way;   /* WAYS if it is not */
} Place;

INLINE Set *set_for(const Level *level, unsigned copy, Buffer buffer, uint32_t line) {
    /* Folds in higher bits, as hardware does, so that power-of-two strides do not all meet in one set. */
    uint32_t higher = line >> level->set_bits,
             index = line + higher + (higher >> level->set_bits) + buffer.skew;
    return &level->sets[copy << level->set_bits | (index & ((1u << level->set_bits) - 1))];
}

INLINE Place look_up(const Level *level, unsigned copy, Buffer buffer, uint32_t line) {
    Set *set = set_for(level, copy, buffer, line);
    uint32_t entry = (buffer.first_tag + (line >> level->set_bits)) << FLAG_BITS;
    __m128i flags = _mm_set1_epi32(FLAGS), wanted = _mm_set1_epi32(entry | FLAGS);
    unsigned matches = _mm_movemask_epi8(_mm_packs_epi32(_mm_cmpeq_epi32(set->halves[0] | flags, wanted),
                                                         _mm_cmpeq_epi32(set->halves[1] | flags, wanted)));
    if (!matches) return (Place){set, entry, WAYS};
    unsigned way = __builtin_ctz(matches) / 2;
    return (Place){set, set->ways[way], way};
}

INLINE void move_to_front(Place place) {
    Set *set = place.set;
    __m128i newer = set->halves[0], older = set->halves[1];
    __m128i moved[] = {_mm_slli_si128(newer, 4) | _mm_cvtsi32_si128(place.entry),
                       _mm_slli_si128(older, 4) | _mm_srli_si128(newer, 12)};
    if (place.way < WAYS) {
        /* The lines that were used before it stay where they are. */
        __m128i way = _mm_set1_epi32(place.way);
        moved[0] ^= (moved[0] ^ newer) & _mm_cmpgt_epi32(_mm_setr_epi32(0, 1, 2, 3), way);
        moved[1] ^= (moved[1] ^ older) & _mm_cmpgt_epi32(_mm_setr_epi32(4, 5, 6, 7), way);
    }
    set->halves[0] = moved[0];
    set->halves[1] = moved[1];
}

/* Reads of both halves of a line reach L2 as one request. Writes and atomics are one for each half. */
INLINE void access_l2(const Caches *caches, unsigned xcc, RequestKind kind, Buffer buffer, uint32_t line,
                      unsigned halves) {
    uint64_t *tallies =
        caches->channels[xcc * caches->channels_per_xcc + (line & (caches->channels_per_xcc - 1))];
    Place place = look_up(&caches->l2, xcc, buffer, line);
    unsigned requests = kind != REQUEST_READ && halves == DIRTY_HALVES ? 2 : 1;
    bool must_fill = kind != REQUEST_WRITE && (place.entry & FLAGS) < DIRTY_HALVES;
    tallies[kind == REQUEST_READ    ? TALLY_l2_reads
            : kind == REQUEST_WRITE ? TALLY_l2_writes
                                    : TALLY_l2_atomics] += requests;
    bool is_miss = must_fill || place.way == WAYS;
    tallies[TALLY_l2_hits] += requests - is_miss;
    if (is_miss) tallies[TALLY_l2_misses]++;
    if (must_fill) {
        place.entry |= FILLED;
        tallies[TALLY_l2_fills]++;
    }
    /* Every half that becomes dirty is written to memory once, sooner or later. It is counted now. */
    if (kind != REQUEST_READ) {
        tallies[TALLY_l2_lines_dirtied] += !(place.entry & DIRTY_HALVES);
        tallies[TALLY_l2_halves_dirtied] += ((halves & ~place.entry) + 1) / 2;
        place.entry |= halves;
    }
    move_to_front(place);
}

/* The sectors are list[0] onwards or, without a list, `first` onwards. */
INLINE uint32_t sector_at(const uint32_t *list, uint32_t first, unsigned i) {
    return list ? list[i] : first + i;
}

INLINE void read_sectors(const Caches *caches, const ComputeUnit *unit, Buffer buffer, const uint32_t *list,
                         uint32_t first, unsigned count) {
    uint32_t misses = 0, last_l1_line = UINT32_MAX, last_l2_line = UINT32_MAX;
    Level l1 = caches->l1;
    for (unsigned i = 0, copy = unit->index, shift = caches->l1_sector_shift; i < count; i++) {
        uint32_t sector = sector_at(list, first, i);
        if (sector >> shift == last_l1_line) continue;
        Place place = look_up(&l1, copy, buffer, last_l1_line = sector >> shift);
        if (place.way) move_to_front(place);
        if (place.way < WAYS) continue;
        misses++;
        if (sector / 2 != last_l2_line)
            access_l2(caches, unit->xcc, REQUEST_READ, buffer, last_l2_line = sector / 2, 0);
    }
    unit->tallies[TALLY_l1_read_misses] += misses;
}

INLINE void access_sectors(Caches *caches, const ComputeUnit *unit, RequestKind kind, const Mapping *mapping,
                           const uint32_t *list, uint32_t first, unsigned count) {
    Buffer buffer = buffer_of(caches, mapping);
    if (kind == REQUEST_READ) return read_sectors(caches, unit, buffer, list, first, count);
    unit->tallies[TALLY_l1_writes + (kind - REQUEST_WRITE)] += count;
    for (unsigned i = 0; i < count; i++) {
        uint32_t sector = sector_at(list, first, i);
        bool is_whole_line = i + 1 < count && sector_at(list, first, i + 1) == (sector ^ 1);
        access_l2(caches, unit->xcc, kind, buffer, sector / 2,
                  is_whole_line ? DIRTY_HALVES : 1 << sector % 2);
        i += is_whole_line;
    }
}

void caches_access_range(Caches *caches, const ComputeUnit *unit, RequestKind kind, const Mapping *mapping,
                         uint32_t first, unsigned count, unsigned waves_per_workgroup) {
    access_sectors(caches, unit, kind, mapping, NULL, first, count);
    if (kind != REQUEST_READ) return;
    /* The next workgroup will probably go on where this one ends, so the host fetches those sets early. */
    Buffer buffer = caches->buffers[mapping->handle];
    uint32_t sector = first + waves_per_workgroup * count;
    Set *in_l1 = set_for(&caches->l1, unit->next->index, buffer, sector >> caches->l1_sector_shift);
    Set *in_l2 = set_for(&caches->l2, unit->next->xcc, buffer, sector / 2);
    for (int i = 0; i < 4; i += 2) __builtin_prefetch(in_l1 + i), __builtin_prefetch(in_l2 + i);
}

__attribute__((nonnull)) void caches_access_list(Caches *caches, const ComputeUnit *unit, RequestKind kind,
                                                 const Mapping *mapping, const uint32_t *distinct_sectors,
                                                 unsigned count) {
    access_sectors(caches, unit, kind, mapping, distinct_sectors, 0, count);
}
