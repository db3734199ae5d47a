/* The addressing of global, flat and scratch instructions, and the checked access to global memory. */
#include "shader/memory_unit.h"

#include <inttypes.h>

#include "fault.h"
#include "shader/lds_unit.h"
#include "shader/stray_reads.h"
#include "shader/words.h"

enum { HOST_LINE_BYTES = 64, BYTES_AHEAD = 1024, LINES_PREFETCHED = 4 };

INLINE unsigned access_needed(const Transfer *transfer) {
    return transfer->kind == LOAD ? ACCESS_READ : ACCESS_WRITE;
}

__attribute__((noreturn, cold)) static void report(const Wave *wave, const Instruction *in,
                                                   const Access *access, const Mapping *mapping,
                                                   uint64_t address, unsigned lane) {
    static const char *const VERBS[] = {[LOAD] = "reads", [STORE] = "writes", [ATOMIC] = "updates"};
    const Transfer *transfer = access->transfer;
    unsigned needed = access_needed(transfer);
    wave_fault(wave, in, "lane %u %s %u bytes at %#" PRIx64 ", which %s", lane, VERBS[transfer->kind],
               transfer->bytes, address,
               allows(mapping, address, transfer->bytes, needed)
                   ? "is not aligned"
                   : access_problem(&wave->gpu->memory, address, transfer->bytes, needed));
}

/* The hint changes, though the instruction is decoded for good. */
INLINE Mapping *mapping_for(const Wave *wave, const Instruction *in, uint64_t address) {
    return find_mapping(&wave->gpu->memory, address, (uint32_t *)&in->mapping_hint);
}

INLINE bool is_modelled(const Wave *wave) { return wave->gpu->models_coalescer || wave->gpu->models_caches; }

/* The usual case: a load or store in one buffer, at `origin` plus 32 bits. False if it is not that. */
INLINE bool try_one_buffer(Wave *wave, const Instruction *in, const Access *access, uint64_t origin,
                           const Row offsets, uint64_t lanes) {
    uint64_t address = origin + offsets[__builtin_ctzll(lanes)];
    const Mapping *mapping = mapping_for(wave, in, address);
    unsigned size = access->transfer->bytes;
    if (!is_move(access->transfer) || address < origin ||
        !allows(mapping, address, size, access_needed(access->transfer)))
        return false;
    uint32_t least = MAX(mapping->address, origin) - origin;
    uint32_t span = MIN(mapping->address + mapping->size - size - origin, LARGEST_OFFSET) - least;
    if (least > LARGEST_OFFSET || THOSE_WHERE(lanes, lane, offsets[lane] - least > span)) return false;
    wave->touched |= mapping->access;
    if (is_modelled(wave)) count_offsets(wave, in, mapping, origin, offsets, lanes);
    for (unsigned line = 0; line < LINES_PREFETCHED; line++)
        __builtin_prefetch(bytes_at(mapping, address) + BYTES_AHEAD + line * HOST_LINE_BYTES);
    BEST_BUILD(move_words, access, bytes_at(mapping, origin), offsets, lanes);
    return true;
}

TWO_BUILDS(static, bool, try_one_buffer,
           (Wave * wave, const Instruction *in, const Access *access, uint64_t origin, const Row offsets,
            uint64_t lanes),
           (wave, in, access, origin, offsets, lanes))

bool try_access_by_offsets(Wave *wave, const Instruction *in, const Access *access, uint64_t origin,
                           const Row offsets, uint64_t lanes) {
    return !lanes || BEST_BUILD(try_one_buffer, wave, in, access, origin, offsets, lanes);
}

INLINE uint64_t lanes_inside(const Mapping *mapping, const Addresses addresses, unsigned size) {
    uint64_t first = mapping->address, last = first + mapping->size - size, signs = 0;
    EACH_LANE(lane) signs |= (addresses[lane] - first) | (last - addresses[lane]);
    return signs >> 63 ? LANES_WHERE(lane, addresses[lane] - first <= last - first) : ALL_LANES;
}

/* For a lane that lies in no one buffer: a fault, unless it spans two or is excused. Then it goes through a
 * copy. */
__attribute__((cold, noinline)) static void access_across_buffers(const Wave *wave, const Instruction *in,
                                                                  const Access *access,
                                                                  const Mapping *mapping, uint64_t address,
                                                                  unsigned lane) {
    uint8_t copy[WIDEST_ACCESS];
    Addresses addresses;
    addresses[lane] = (uint64_t)copy;
    TransferKind kind = access->transfer->kind;
    unsigned size = access->transfer->bytes;
    const AddressSpace *memory = &wave->gpu->memory;
    if (kind == STORE) move_lanes(access, addresses, 0, 1ull << lane, false);
    bool is_done = kind == STORE
                       ? copy_across_buffers(memory, address, copy, size, ACCESS_WRITE)
                       : kind == LOAD && (copy_across_buffers(memory, address, copy, size, ACCESS_READ) ||
                                          read_astray(wave, in, address, copy, size));
    if (!is_done) report(wave, in, access, mapping, address, lane);
    if (kind == LOAD) move_lanes(access, addresses, 0, 1ull << lane, false);
}

/* A buffer at a time. */
INLINE void scatter(Wave *wave, const Instruction *in, const Access *access, const Addresses addresses,
                    uint64_t lanes) {
    const Transfer *transfer = access->transfer;
    if (transfer->kind == ATOMIC)
        EACH_ACTIVE_LANE(lane, lanes)
            if (addresses[lane] & (transfer->bytes - 1))
                report(wave, in, access, mapping_for(wave, in, addresses[lane]), addresses[lane], lane);
    while (lanes) {
        unsigned lane = __builtin_ctzll(lanes);
        Mapping *mapping = mapping_for(wave, in, addresses[lane]);
        if (!allows(mapping, addresses[lane], transfer->bytes, access_needed(transfer))) {
            access_across_buffers(wave, in, access, mapping, addresses[lane], lane);
            if (mapping && is_modelled(wave))
                count_scattered(wave, in, mapping, addresses, transfer->bytes, 1ull << lane);
            lanes &= lanes - 1;
            continue;
        }
        uint64_t inside = lanes & lanes_inside(mapping, addresses, transfer->bytes);
        wave->touched |= mapping->access;
        move_lanes(access, addresses, (uint64_t)mapping->bytes - mapping->address, inside, true);
        if (is_modelled(wave)) count_scattered(wave, in, mapping, addresses, transfer->bytes, inside);
        lanes &= ~inside;
    }
}

TWO_BUILDS(static, void, scatter,
           (Wave * wave, const Instruction *in, const Access *access, const Addresses addresses,
            uint64_t lanes),
           (wave, in, access, addresses, lanes))

void access_global(Wave *wave, const Instruction *in, const Access *access, const Addresses addresses,
                   uint64_t lanes) {
    BEST_BUILD(scatter, wave, in, access, addresses, lanes);
}

/* Counts the instruction. `staging` takes the data of a load that goes on to LDS. */
INLINE Access begin(Wave *wave, const Instruction *in, Row *staging) {
    const Transfer *transfer = &in->opcode->transfer;
    EventKind first = in->segment == SEGMENT_BUFFER ? EVENT_ta_buffer_read : EVENT_ta_flat_read;
    tally_in_unit(wave, first + transfer->kind - LOAD, 1);
    const Row *data = &wave->v[in->sources[1].index];
    Row *target = in->to_lds ? staging : in->returns ? &wave->v[in->target] : NULL;
    return (Access){transfer, target, data, data + transfer->bytes / 4};
}

/* Each lane gets a word, or four of them for a wider load. M0 has as many bits as the LDS needs. */
static void store_in_lds(Wave *wave, const Instruction *in, const Row *staging) {
    Transfer store = {.kind = STORE, .bytes = MAX(in->opcode->transfer.bytes, 4)};
    uint32_t first = wave->s[M0] & (wave->gpu->description.lds_bytes > 0x10000 ? 0x3ffff : 0xffff);
    Row offsets;
    EACH_LANE(lane) offsets[lane] = first + in->immediate + lane * (store.bytes == 4 ? 4 : 16);
    access_lds(wave, in, &(Access){.transfer = &store, .data = staging}, offsets, active_lanes(wave));
}

INLINE const Instruction *finish(Wave *wave, const Instruction *in, const Row *staging) {
    if (in->to_lds) store_in_lds(wave, in, staging);
    return next(in);
}

INLINE void access_by_pointer(Wave *wave, const Instruction *in, const Access *access, uint64_t lanes) {
    const Row *pointer = &wave->v[in->sources[0].index];
    bool is_wide = in->sources[0].registers == 2;
    uint64_t base = scalar64(wave, &in->sources[2]) + in->immediate;
    uint32_t high = is_wide ? pointer[1][__builtin_ctzll(lanes)] : 0;
    if (!(is_wide && THOSE_WHERE(lanes, lane, pointer[1][lane] != high)) &&
        try_one_buffer(wave, in, access, base + ((uint64_t)high << 32), pointer[0], lanes))
        return;
    _Alignas(32) Addresses addresses;
    EACH_LANE(lane)
        addresses[lane] = base + (pointer[0][lane] | (is_wide ? (uint64_t)pointer[1][lane] << 32 : 0));
    access_global(wave, in, access, addresses, lanes);
}

/* Takes the lanes whose pointers lie in the LDS and scratch apertures, and returns the others. */
INLINE uint64_t access_apertures(Wave *wave, const Instruction *in, const Access *access, uint64_t lanes) {
    const Row *pointer = &wave->v[in->sources[0].index];
    uint64_t in_lds = lanes & LANES_WHERE(lane, pointer[1][lane] == LDS_APERTURE >> 32);
    uint64_t in_scratch = lanes & LANES_WHERE(lane, pointer[1][lane] == SCRATCH_APERTURE >> 32);
    if (!in_lds && !in_scratch) return lanes;
    Row offsets;
    EACH_LANE(lane) offsets[lane] = pointer[0][lane] + in->immediate;
    if (in_lds) access_lds(wave, in, access, offsets, in_lds);
    if (in_scratch) access_scratch(wave, in, access, scratch_origin(wave), offsets, in_scratch);
    tally(wave, EVENT_flat_lds, in_lds != 0);
    tally(wave, EVENT_flat_lds_only, in_lds == lanes);
    return lanes & ~(in_lds | in_scratch);
}

/* Later workgroups mostly go on where a row of this one ends. A stencil already reads into the next one's. */
INLINE void prefetch_for_later_workgroup(const uint8_t *bytes, const uint32_t *steps, unsigned size) {
    size_t in_a_row = 0;
    if (!steps[0] || steps[0] > size) return;
    size = steps[0];
    while (steps[in_a_row] == size << in_a_row) in_a_row++;
    size_t row_bytes = size << in_a_row;
    if (row_bytes < HOST_LINE_BYTES) return;
    _Alignas(32) uint32_t rows[32];
    spread_steps(rows, 0, steps + in_a_row);
    size_t count = 1;
    for (const uint32_t *step = steps + in_a_row; *step && count < 32; step++) count *= 2;
    for (size_t row = 0; row < count; row++)
        for (size_t offset = 2 * row_bytes; offset < 3 * row_bytes; offset += HOST_LINE_BYTES)
            __builtin_prefetch(bytes + rows[row] + offset);
}

/* An affine pointer shows by its first value and its reach that all the workgroup is within one buffer. */
INLINE bool try_affine_pointer(Team *team, const Instruction *in) {
    const Operand *pointer = &in->sources[0], *data = &in->sources[1];
    const Transfer *transfer = &in->opcode->transfer;
    size_t low = pointer->affine_index;
    bool is_wide = pointer->registers == 2;
    if (!in->is_plain || low >= AFFINE_REGISTERS - 1 || (~team->affine >> low & (is_wide ? 3 : 1)) ||
        (is_wide && team->reach[low + 1]) || !is_common(team, &in->sources[2]))
        return false;
    uint64_t address = team->first[low] + (is_wide ? (uint64_t)team->first[low + 1] << 32 : 0) +
                       scalar64(team->waves[0], &in->sources[2]) + in->immediate;
    const Mapping *mapping = mapping_for(team->waves[0], in, address);
    if (!allows(mapping, address, (uint64_t)team->reach[low] + transfer->bytes, access_needed(transfer)))
        return false;
    settle_rows(team, rows_from(data->index, data->registers), in->rows_written);
    prefetch_for_later_workgroup(bytes_at(mapping, address), team->steps[low], transfer->bytes);
    Wave *leader = team->waves[0];
    leader->touched |= mapping->access;
    tally_in_unit(leader, EVENT_ta_flat_read + transfer->kind - LOAD, team->size);
    if (is_modelled(leader)) count_affine(team, in, mapping, address, team->steps[low]);
    BEST_BUILD(move_affine, team, in, in->returns ? in->target : data->index, bytes_at(mapping, address),
               low);
    return true;
}

INLINE const Instruction *flat_or_global(Team *restrict team, const Instruction *restrict in) {
    if (try_affine_pointer(team, in)) return next(in);
    settle_affine(team, in);
    EACH_WAVE(wave, team) {
        _Alignas(32) Row staging[WIDEST_ACCESS / 4];
        Access access = begin(wave, in, staging);
        uint64_t lanes = active_lanes(wave);
        if (in->segment == SEGMENT_FLAT) lanes = access_apertures(wave, in, &access, lanes);
        if (lanes) access_by_pointer(wave, in, &access, lanes);
        finish(wave, in, staging);
    }
    return next(in);
}
TEAM_HANDLER_BUILDS(static, flat_or_global)

HANDLER(scratch) {
    Row staging[WIDEST_ACCESS / 4], offsets;
    Access access = begin(wave, in, staging);
    fill_row(offsets, scalar32(wave, &in->sources[2]) + in->immediate);
    if (in->sources[0].registers)
        EACH_LANE(lane) offsets[lane] += wave->v[in->sources[0].index][lane];
    access_scratch(wave, in, &access, scratch_origin(wave), offsets, active_lanes(wave));
    return finish(wave, in, staging);
}

HANDLER(buffer) {
    Row staging[WIDEST_ACCESS / 4];
    Access access = begin(wave, in, staging);
    access_buffer(wave, in, &access, active_lanes(wave));
    return finish(wave, in, staging);
}

void choose_memory_handler(Instruction *in) {
    if (in->segment == SEGMENT_BUFFER || in->segment == SEGMENT_SCRATCH) {
        in->execute = in->segment == SEGMENT_BUFFER ? buffer : scratch;
        return;
    }
    in->run = uses_avx2() ? flat_or_global_avx2 : flat_or_global_baseline;
    in->is_plain = is_move(&in->opcode->transfer) && !in->opcode->transfer.keeps_other_half && !in->to_lds;
}
