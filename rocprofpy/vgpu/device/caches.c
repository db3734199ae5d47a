/*
 * Both levels are set-associative and evict the least recently used line. L1 is write-through and allocates
 * on reads only. L2 is write-back, with 128-byte lines of two halves.
 *
 * Addresses change from run to run, so lines are known by the buffer's name and their offset in it. A buffer
 * is named when a kernel first touches it, and names are never used again: forgetting them empties the
 * caches.
 */
#include "device/caches.h"

#include "fault.h"

enum { WAYS = 8, L2_LINE_BYTES = 128, NAME_SHIFT = 36, SETS_BETWEEN_BUFFERS = 1237 };
/* An entry is a line's name and offset, above these flags. */
enum { DIRTY_HALVES = 3, FILLED = 4, FLAG_BITS = 3, FLAGS = 7 };

typedef uint64_t Set[WAYS];

typedef struct Caches {
    Set *l1, *l2;
    unsigned l1_sets, l2_sets, l1_sector_shift, channels_per_xcc;
    uint64_t first_current_name, next_name;
} Caches;

void caches_start(Gpu *gpu) {
    if (gpu->caches) return;
    const Description *shape = &gpu->description;
    Caches *caches = gpu->caches = allocate(sizeof *caches);
    caches->l1_sets = shape->l1_bytes / shape->l1_line_bytes / WAYS;
    caches->l2_sets = shape->l2_bytes_per_xcc / L2_LINE_BYTES / WAYS;
    caches->l1_sector_shift = shape->l1_line_bytes > SECTOR_BYTES;
    caches->channels_per_xcc = shape->l2_channels / shape->xccs;
    caches->l1 = reserve_pages(shape->compute_units * caches->l1_sets * sizeof(Set));
    caches->l2 = reserve_pages(shape->xccs * caches->l2_sets * sizeof(Set));
    caches->first_current_name = caches->next_name = 1;
}

void caches_empty(Caches *caches) { caches->first_current_name = caches->next_name; }

/* Moves the line to the front of its set. Returns whether it was there; if not, it has no flags. */
static inline bool touch(Set set, uint64_t line) {
    uint64_t carried = line << FLAG_BITS;
    for (int way = 0; way < WAYS; way++) {
        uint64_t entry = set[way];
        set[way] = carried;
        if (entry >> FLAG_BITS == line) {
            set[0] = entry;
            return true;
        }
        carried = entry;
    }
    return false;
}

/* Folds in higher bits, as hardware does, so that power-of-two strides do not all meet in one set. */
static inline unsigned set_index(uint64_t offset, uint64_t skew, unsigned sets) {
    return ((offset ^ offset >> 5 ^ offset >> 12) + skew) & (sets - 1);
}

typedef struct {
    const Caches *caches;
    Set *l1, *l2;
    Tallies *channels;
    uint64_t name, skew;
} Path;

static inline void access_l2(const Path *path, RequestKind kind, uint64_t sector) {
    uint64_t offset = sector / 2;
    uint64_t *set = path->l2[set_index(offset, path->skew, path->caches->l2_sets)];
    uint64_t *tallies = path->channels[offset & (path->caches->channels_per_xcc - 1)];
    bool is_hit = touch(set, path->name | offset);
    unsigned half = 1 << (sector & 1);
    if (kind != REQUEST_WRITE && !(set[0] & FILLED) && (set[0] & DIRTY_HALVES) != DIRTY_HALVES) {
        is_hit = false;
        set[0] |= FILLED;
        tallies[TALLY_l2_fills]++;
    }
    /* Every half that becomes dirty is written to memory once, sooner or later. It is counted now. */
    if (kind != REQUEST_READ) {
        tallies[TALLY_l2_lines_dirtied] += !(set[0] & DIRTY_HALVES);
        tallies[TALLY_l2_halves_dirtied] += !(set[0] & half);
        set[0] |= half;
    }
    tallies[kind == REQUEST_READ    ? TALLY_l2_reads
            : kind == REQUEST_WRITE ? TALLY_l2_writes
                                    : TALLY_l2_atomics]++;
    tallies[is_hit ? TALLY_l2_hits : TALLY_l2_misses]++;
}

static unsigned read_through_l1(const Path *path, const uint64_t *sectors, unsigned count) {
    unsigned misses = 0;
    uint64_t last_l2_line = UINT64_MAX;
    for (unsigned i = 0; i < count; i++) {
        uint64_t offset = sectors[i] >> path->caches->l1_sector_shift;
        if (touch(path->l1[set_index(offset, path->skew, path->caches->l1_sets)], path->name | offset))
            continue;
        misses++;
        /* Requests for both halves of a line reach L2 as one. */
        if (sectors[i] / 2 != last_l2_line) access_l2(path, REQUEST_READ, sectors[i]);
        last_l2_line = sectors[i] / 2;
    }
    return misses;
}

void caches_access(Gpu *gpu, const ComputeUnit *unit, RequestKind kind, Mapping *mapping,
                   const uint64_t *sectors, unsigned count) {
    Caches *caches = gpu->caches;
    if (mapping->cache_name < caches->first_current_name) mapping->cache_name = caches->next_name++;
    Path path = {
        .caches = caches,
        .l1 = &caches->l1[unit->index * caches->l1_sets],
        .l2 = &caches->l2[unit->xcc * caches->l2_sets],
        .channels = &gpu->channel_tallies[unit->xcc * caches->channels_per_xcc],
        .name = mapping->cache_name << NAME_SHIFT & UINT64_MAX >> FLAG_BITS,
        .skew = (mapping->cache_name - caches->first_current_name) * SETS_BETWEEN_BUFFERS,
    };
    if (kind == REQUEST_READ) {
        unit->tallies[TALLY_l1_read_misses] += read_through_l1(&path, sectors, count);
        return;
    }
    unit->tallies[TALLY_l1_writes + (kind - REQUEST_WRITE)] += count;
    for (unsigned i = 0; i < count; i++) access_l2(&path, kind, sectors[i]);
}
