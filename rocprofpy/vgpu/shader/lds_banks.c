/*
 * An access takes several passes, each of as many lanes as fill the banks once. A pass takes a cycle for each
 * distinct word in its busiest bank.
 *
 * Moving every lane by the same distance only renames the banks, and a kernel repeats a few patterns at many
 * places. So each thread remembers what the latest patterns cost.
 */
#include "shader/lds_banks.h"

#include "fault.h"
#include "shader/affine.h"

enum { BANK_BYTES = 4, USUAL_BANKS = 32, MOST_BANKS = 64, HALF_WAVE = 32, REMEMBERED_BITS = 7 };

/* Which lanes are served together: `width` in a row, unless there is a list for each half of the wave. */
typedef struct {
    unsigned banks, width;
    const uint32_t *list;
} Passes;

typedef struct {
    unsigned passes, conflict_cycles;
} Cost;

typedef struct {
    _Alignas(32) Row words; /* counted from the first active lane's, and 0 in idle lanes */
    uint64_t lanes;
    Passes passes;
    Cost cost;
} Pattern;

static _Thread_local __attribute__((tls_model("initial-exec"))) struct {
    Pattern patterns[1 << REMEMBERED_BITS];
    uint8_t lane_at[UINT16_MAX + 1]; /* by word, of which no LDS has as many */
} *remembered;

INLINE Passes passes_of(const LdsBanks *lds, const Transfer *transfer) {
    bool reads = transfer->kind == LOAD;
    unsigned banks = reads && transfer->bytes != 12 ? lds->for_reads : USUAL_BANKS;
    unsigned width = banks >> (transfer->bytes <= 4 ? 0 : transfer->bytes == 8 ? 1 : 2);
    if (!reads || transfer->bytes <= 8) return (Passes){banks, width, NULL};
    return (Passes){banks, width, transfer->bytes == 12 ? lds->reads_of_12_bytes : lds->reads_of_16_bytes};
}

static uint64_t lanes_of_pass(Passes passes, unsigned pass) {
    if (!passes.list) return UINT64_MAX >> (64 - passes.width) << pass * passes.width;
    unsigned in_half = HALF_WAVE / passes.width;
    return (uint64_t)passes.list[pass % in_half] << pass / in_half * HALF_WAVE;
}

/* Of the lanes that share a word, the last to put its number there is counted. */
INLINE unsigned cycles_of_pass(const Row words, uint64_t lanes, unsigned banks) {
    uint8_t *lane_at = remembered->lane_at, counts[MOST_BANKS] = {0}, most = 0;
    EACH_ACTIVE_LANE(lane, lanes) lane_at[(uint16_t)words[lane]] = lane;
    EACH_ACTIVE_LANE(lane, lanes) {
        uint8_t count = counts[words[lane] & (banks - 1)] += lane_at[(uint16_t)words[lane]] == lane;
        most = MAX(most, count);
    }
    return most;
}

INLINE Cost cost_of(const Pattern *pattern) {
    Cost cost = {0};
    for (unsigned pass = 0; pass < LANES / pattern->passes.width; pass++) {
        uint64_t lanes = pattern->lanes & lanes_of_pass(pattern->passes, pass);
        if (!lanes) continue;
        cost.passes++;
        cost.conflict_cycles += cycles_of_pass(pattern->words, lanes, pattern->passes.banks) - 1;
    }
    return cost;
}

INLINE bool is_same(const Pattern *pattern, const Row words, uint64_t lanes, Passes passes) {
    uint32_t difference = 0;
    for (size_t lane = 0; lane < LANES; lane++) difference |= pattern->words[lane] ^ words[lane];
    return !difference && pattern->lanes == lanes && pattern->passes.banks == passes.banks &&
           pattern->passes.width == passes.width && pattern->passes.list == passes.list;
}

/* Lanes at powers of two tell strides, rows and swizzles apart. */
INLINE unsigned place_for(const Row words, uint64_t lanes, Passes passes) {
    uint64_t hash = lanes + passes.width + (passes.list != NULL);
    for (unsigned lane = 1; lane < LANES; lane *= 2) hash = hash * 33 + words[lane];
    return hash * 0x9e3779b97f4a7c15 >> (64 - REMEMBERED_BITS);
}

INLINE void count(const Wave *wave, const Row offsets, const Transfer *transfer, uint64_t lanes,
                  unsigned waves) {
    Passes passes = passes_of(&wave->gpu->description.chip->lds_banks, transfer);
    uint32_t first = offsets[__builtin_ctzll(lanes)] / BANK_BYTES;
    _Alignas(32) Row words;
    for (size_t half = 0; half < LANES; half += HALF_WAVE) {
        uint32_t active = lanes >> half;
        EACH_BIT(bit) words[half + bit] = (offsets[half + bit] / BANK_BYTES - first) & -!!(active & BIT[bit]);
    }
    Pattern *pattern = &remembered->patterns[place_for(words, lanes, passes)];
    if (!is_same(pattern, words, lanes, passes)) {
        memcpy(pattern->words, words, sizeof words);
        pattern->lanes = lanes;
        pattern->passes = passes;
        pattern->cost = cost_of(pattern);
    }
    tally(wave, EVENT_lds_64b_loaded + transfer->kind - LOAD,
          transfer->bytes * count_lanes(lanes) / 64 * waves);
    tally(wave, EVENT_lds_passes, pattern->cost.passes * waves);
    tally(wave, EVENT_lds_conflict_cycles, pattern->cost.conflict_cycles * waves);
}
TWO_BUILDS(static, void, count,
           (const Wave *wave, const Row offsets, const Transfer *transfer, uint64_t lanes, unsigned waves),
           (wave, offsets, transfer, lanes, waves))

static void count_alike(const Wave *wave, const Row offsets, const Transfer *transfer, uint64_t lanes,
                        unsigned waves) {
    if (!lanes) return;
    if (!remembered) remembered = reserve_pages(sizeof *remembered);
    BEST_BUILD(count, wave, offsets, transfer, lanes, waves);
}

void count_bank_conflicts(const Wave *wave, const Row offsets, const Transfer *transfer, uint64_t lanes) {
    count_alike(wave, offsets, transfer, lanes, 1);
}

INLINE void count_team(const Team *team, const uint32_t *steps, const Transfer *transfer) {
    Distances distances;
    measure_distances(&distances, steps);
    for (size_t first = 0, end = 0; first < team->size; first = end) {
        uint64_t lanes = active_lanes(team->waves[first]);
        while (++end < team->size && active_lanes(team->waves[end]) == lanes) continue;
        count_alike(team->waves[first], distances.of_lane, transfer, lanes, end - first);
    }
}
TWO_BUILDS(static, void, count_team, (const Team *team, const uint32_t *steps, const Transfer *transfer),
           (team, steps, transfer))

void count_team_conflicts(const Team *team, const uint32_t *steps, const Transfer *transfer) {
    BEST_BUILD(count_team, team, steps, transfer);
}
