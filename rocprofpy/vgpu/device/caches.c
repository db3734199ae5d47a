/*
 * Both levels are set-associative, evict the least recently used line, and have 128-byte lines of two halves.
 * L1 is write-through and allocates on reads only. L2 is write-back. Where its channels are no power of two,
 * it is three or five slices, which take the lines in turn. Where its lines are of 256 bytes, it fills ours
 * in pairs.
 *
 * Addresses change from run to run, so a line is known by its offset in its buffer. A buffer gets a range of
 * tags when the dispatch first touches it. Later dispatches get other tags, which empties the caches for
 * free.
 */
#include "device/caches.h"

#include <string.h>

#include "device/instruction_counts.h"
#include "fault.h"
#include "shader/lanes.h"

enum { WAYS = 8, LINE_BYTES = 128, SETS_BETWEEN_BUFFERS = 1237, LONG_LIST = 13 };
/* An entry is a tag above these flags. The halves are those that L1 holds, or that are dirty in L2. */
enum { BOTH_HALVES = 3, FILLED = 4, FLAG_BITS = 3, FLAGS = 7, HALF_OF_ALL_TAGS = 1 << (31 - FLAG_BITS) };

/* The most recently used comes first. */
typedef Eight Set __attribute__((aligned(32)));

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
    unsigned channels_per_xcc, l2_slices, channel_mask; /* the last is within a slice */
    bool l1_fills_whole_lines, l2_fills_pairs;
    const Gpu *gpu;
    Buffer *buffers; /* by the mapping's handle */
    uint32_t buffer_count, first_current_tag, next_tag, next_skew;
    struct Caches *next_free;
} Caches;

static Level create_level(unsigned copies, uint64_t bytes) {
    unsigned sets = bytes / LINE_BYTES / WAYS;
    return (Level){reserve_pages(copies * sets * sizeof(Set)), __builtin_ctz(sets),
                   copies * sets * sizeof(Set)};
}

static Caches *create(const Gpu *gpu) {
    const Description *shape = &gpu->description;
    Caches *caches = allocate(sizeof *caches);
    caches->l1 = create_level(shape->compute_units, shape->l1_bytes);
    unsigned slices = caches->l2_slices = shape->l2_channels >> __builtin_ctz(shape->l2_channels);
    caches->l2 = create_level(shape->xccs * slices, shape->l2_bytes_per_xcc / slices);
    caches->l2_fills_pairs = shape->l2_line_bytes == 2 * LINE_BYTES;
    caches->l1_fills_whole_lines = shape->l1_line_bytes == LINE_BYTES;
    caches->channels_per_xcc = shape->l2_channels / shape->xccs;
    caches->channel_mask = caches->channels_per_xcc / slices - 1;
    caches->gpu = gpu;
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

static void add_buffer(Caches *caches, const CacheRequest *request) {
    if (request->buffer >= caches->buffer_count) {
        uint32_t count = 2 * request->buffer + 1, known = caches->buffer_count;
        caches->buffers = reallocate(caches->buffers, count * sizeof(Buffer));
        memset(caches->buffers + known, 0, (count - known) * sizeof(Buffer));
        caches->buffer_count = count;
    }
    caches->buffers[request->buffer] = (Buffer){caches->next_tag, caches->next_skew};
    caches->next_tag += request->buffer_tags;
    caches->next_skew += SETS_BETWEEN_BUFFERS;
}

INLINE Buffer buffer_of(Caches *caches, const CacheRequest *request) {
    uint32_t handle = request->buffer;
    if (handle >= caches->buffer_count || caches->buffers[handle].first_tag < caches->first_current_tag)
        add_buffer(caches, request);
    return caches->buffers[handle];
}

/* One cache, as one buffer sees it. Passed by value, so that it stays in the host's registers. */
typedef struct {
    Set *sets;
    uint32_t set_bits, first_tag, skew;
} Cache;

INLINE Cache cache_for(const Level *level, unsigned copy, Buffer buffer) {
    return (Cache){level->sets + (copy << level->set_bits), level->set_bits, buffer.first_tag, buffer.skew};
}

/* These take one line or eight. A set folds in higher bits, as hardware does, so that power-of-two strides do
 * not all meet in one. */
#define TAG_OF(cache, line) ((line) >> (cache).set_bits)
#define SET_OF(cache, line)                                                               \
    (((line) + TAG_OF(cache, line) + TAG_OF(cache, TAG_OF(cache, line)) + (cache).skew) & \
     ((1u << (cache).set_bits) - 1))
#define ENTRY_OF(cache, line) (((cache).first_tag + TAG_OF(cache, line)) << FLAG_BITS)
/* Of a line in its slice. Both lines of a pair are in one channel. */
#define CHANNEL_OF(caches, line, slice) \
    (((line) >> (unsigned)(caches)->l2_fills_pairs & (caches)->channel_mask) * (caches)->l2_slices + (slice))

/* By the way that holds a line, or WAYS: the new order of its set, and which of the entries stay. */
static const struct {
    Set order, kept;
} USES[WAYS + 1] = {
#define FROM(way, place) ((place) <= (way) ? (place) - 1 : (place))
#define USE(way)                                                                               \
    {{way, FROM(way, 1), FROM(way, 2), FROM(way, 3), FROM(way, 4), FROM(way, 5), FROM(way, 6), \
      FROM(way, 7)},                                                                           \
     {-(way < WAYS), -1, -1, -1, -1, -1, -1, -1}}
    USE(0), USE(1), USE(2), USE(3), USE(4), USE(5), USE(6), USE(7), USE(WAYS)};

/* Makes an entry's line the most recently used, and adds its flags. Returns the old entry, or 0 if there was
 * none. Hits are hard to predict, so nothing branches. */
INLINE uint32_t use_entry(Set *set, uint32_t entry) {
    Set wanted = (Set){0} + entry, matches = (Set)(((*set ^ wanted) & ~FLAGS) == 0);
    unsigned way = __builtin_ctz(signs_of_eight((const uint32_t *)&matches) | 1 << WAYS);
    Set moved = REORDERED(*set, USES[way].order) & USES[way].kept;
    *set = moved | (wanted & (Set){UINT32_MAX});
    return moved[0];
}

INLINE uint32_t use(Cache cache, uint32_t line, uint32_t flags) {
    return use_entry(&cache.sets[SET_OF(cache, line)], ENTRY_OF(cache, line) | flags);
}

/* A line that was written whole needs nothing from memory. */
INLINE bool must_be_fetched(uint32_t entry) { return (entry & FLAGS) < BOTH_HALVES; }

INLINE unsigned count_halves(unsigned halves) { return (halves + 1) / 2; }

/* A channel's counts, and the instruction's or NULL. */
typedef struct {
    uint64_t *channel, *instruction;
} Tallies;

INLINE void add(Tallies tallies, EventKind event, unsigned count) {
    tallies.channel[event] += count;
    if (tallies.instruction) tallies.instruction[event] += count;
}

/* Reads of both halves of a line reach L2 as one request. Writes and atomics are one for each half. True if
 * it had to be fetched. */
INLINE bool access_l2(Cache l2, Tallies tallies, RequestKind kind, uint32_t line, unsigned halves) {
    uint32_t old = use(l2, line, kind == REQUEST_WRITE ? halves : halves | FILLED);
    bool is_miss = kind == REQUEST_WRITE ? !old : must_be_fetched(old);
    EventKind hits = kind == REQUEST_READ    ? EVENT_l2_read_hits
                     : kind == REQUEST_WRITE ? EVENT_l2_write_hits
                                             : EVENT_l2_atomic_hits;
    add(tallies, hits + is_miss, 1);
    if (kind != REQUEST_READ) {
        add(tallies, hits, halves == BOTH_HALVES);
        /* Every half that becomes dirty is written to memory once, sooner or later. It is counted now. */
        add(tallies, EVENT_l2_lines_dirtied, !(old & BOTH_HALVES));
        add(tallies, EVENT_l2_halves_dirtied, count_halves(halves & ~old));
    }
    return kind != REQUEST_WRITE && is_miss;
}

INLINE void access_lines(Caches *caches, const CacheRequest *request, RequestKind kind, bool is_listed,
                         uint64_t *instruction_counts) {
    const ComputeUnit *unit = &caches->gpu->compute_units[request->unit];
    const uint32_t *list = is_listed ? request->sectors : NULL, first = request->sectors[0],
                   count = request->count;
    Buffer buffer = buffer_of(caches, request);
    Cache l1 = cache_for(&caches->l1, unit->index, buffer);
    uint32_t slices = caches->l2_slices;
    EventCounts *channels = &caches->gpu->channel_counts[unit->xcc * caches->channels_per_xcc];
    uint32_t requests = kind == REQUEST_READ ? 0 : count;
    bool fills_whole_lines = caches->l1_fills_whole_lines, fills_pairs = caches->l2_fills_pairs;
    for (unsigned i = 0; i < count; i++) {
        uint32_t sector = is_listed ? list[i] : first + i, line = sector / 2;
        bool is_whole = i + 1 < count && (is_listed ? list[i + 1] : sector + 1) == (sector ^ 1);
        i += is_whole;
        unsigned halves = is_whole ? BOTH_HALVES : 1 << sector % 2;
        if (kind == REQUEST_READ) {
            unsigned wanted = fills_whole_lines ? BOTH_HALVES : halves,
                     missing = wanted & ~use(l1, line, wanted);
            if (!missing) continue;
            requests += fills_whole_lines ? 1 : count_halves(missing);
        }
        uint32_t slice = 0;
        if (slices > 1) slice = line % slices, line /= slices;
        Cache l2 = cache_for(&caches->l2, unit->xcc * slices + slice, buffer);
        uint32_t channel = CHANNEL_OF(caches, line, slice);
        bool was_fetched = access_l2(l2, (Tallies){channels[channel], instruction_counts}, kind, line,
                                     kind == REQUEST_READ ? 0 : halves);
        if (fills_pairs && was_fetched) use(l2, line ^ 1, FILLED);
    }
    add((Tallies){unit->counts, instruction_counts}, EVENT_l1_read_misses + kind, requests);
}

/* A long list of reads gives the same in stages, of which only the lookups go one by one. A mask has a bit
 * for each place in the list. */

/* Returns the reads that were missing, and counts the requests for them. */
INLINE uint64_t read_l1(const CacheRequest *request, Cache l1, bool fills_whole_lines, uint64_t *requests) {
    _Alignas(32) Row sets, entries;
    size_t count = request->count;
    uint64_t listed = ALL_LANES >> (LANES - count), paired = 0, missing = 0, whole = 0;
    for (size_t i = 0; i < count; i += 8) {
        Eight sectors = EIGHT_AT(request->sectors + i), lines = sectors / 2;
        Eight pairs = (Eight)((EIGHT_AT(request->sectors + i + 1) == (sectors ^ 1)) &
                              (FIRST_EIGHT + (uint32_t)i < (uint32_t)count - 1));
        paired |= (uint64_t)signs_of_eight((const uint32_t *)&pairs) << i;
        EIGHT_AT(sets + i) = SET_OF(l1, lines);
        EIGHT_AT(entries + i) = ENTRY_OF(l1, lines) | (sectors % 2 + 1) | (pairs & BOTH_HALVES) |
                                (fills_whole_lines ? BOTH_HALVES : 0);
    }
    EACH_ACTIVE_LANE(i, listed & ~(paired << 1)) {
        unsigned absent = entries[i] & ~use_entry(&l1.sets[sets[i]], entries[i]) & BOTH_HALVES;
        missing |= (uint64_t)(absent != 0) << i;
        whole += absent == BOTH_HALVES;
    }
    *requests += count_lanes(missing) + (fills_whole_lines ? 0 : whole);
    return missing;
}

INLINE void read_l2(const CacheRequest *request, uint64_t wanted, const Caches *caches, Cache l2,
                    EventCounts *channels) {
    _Alignas(32) Row sets, partner_sets, entries, channel_of;
    uint32_t slices = caches->l2_slices;
    for (size_t i = 0; i < request->count; i += 8) {
        Eight all = EIGHT_AT(request->sectors + i) / 2;
        Eight lines = slices == 1 ? all : slices == 3 ? all / 3 : all / slices, slice = all - lines * slices;
        EIGHT_AT(sets + i) = SET_OF(l2, lines) + (slice << l2.set_bits);
        EIGHT_AT(partner_sets + i) = SET_OF(l2, lines ^ 1) + (slice << l2.set_bits);
        EIGHT_AT(entries + i) = ENTRY_OF(l2, lines) | FILLED;
        EIGHT_AT(channel_of + i) = CHANNEL_OF(caches, lines, slice);
    }
    bool fills_pairs = caches->l2_fills_pairs;
    EACH_ACTIVE_LANE(i, wanted) {
        uint32_t entry = entries[i], old = entries[i] = use_entry(&l2.sets[sets[i]], entry);
        if (fills_pairs && must_be_fetched(old)) use_entry(&l2.sets[partner_sets[i]], entry);
    }
    EACH_ACTIVE_LANE(i, wanted) channels[channel_of[i]][EVENT_l2_read_hits + must_be_fetched(entries[i])]++;
}

INLINE void read_in_stages(Caches *caches, const CacheRequest *request) {
    const ComputeUnit *unit = &caches->gpu->compute_units[request->unit];
    Buffer buffer = buffer_of(caches, request);
    uint64_t missing = read_l1(request, cache_for(&caches->l1, unit->index, buffer),
                               caches->l1_fills_whole_lines, &unit->counts[EVENT_l1_read_misses]);
    if (!missing) return;
    read_l2(request, missing, caches, cache_for(&caches->l2, unit->xcc * caches->l2_slices, buffer),
            &caches->gpu->channel_counts[unit->xcc * caches->channels_per_xcc]);
}

INLINE void serve(Caches *caches, const uint8_t *bytes, const uint8_t *end,
                  InstructionCounts *by_instruction) {
    for (const CacheRequest *request; bytes < end; bytes += bytes_of_request(request)) {
        request = (const CacheRequest *)bytes;
        uint64_t *counts =
            by_instruction ? counts_of_instruction(by_instruction, request->instruction) : NULL;
        RequestKind kind = request->kind;
        /* The usual cases each get a loop of their own. */
        if (kind == REQUEST_READ && !request->is_listed)
            access_lines(caches, request, REQUEST_READ, false, counts);
        else if (kind == REQUEST_READ && request->count >= LONG_LIST && request->count <= LANES && !counts)
            read_in_stages(caches, request);
        else if (kind == REQUEST_READ) access_lines(caches, request, REQUEST_READ, true, counts);
        else if (!request->is_listed) access_lines(caches, request, kind, false, counts);
        else access_lines(caches, request, kind, true, counts);
    }
}
TWO_BUILDS(static, void, serve,
           (Caches * caches, const uint8_t *bytes, const uint8_t *end, InstructionCounts *by_instruction),
           (caches, bytes, end, by_instruction))

void caches_serve(Caches *caches, const uint8_t *requests, size_t bytes, InstructionCounts *by_instruction) {
    BEST_BUILD(serve, caches, requests, requests + bytes, by_instruction);
}
