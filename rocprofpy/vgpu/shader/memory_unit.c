/* The addressing of global, flat and scratch instructions, and the checked access to global memory. */
#include "shader/memory_unit.h"

#include <inttypes.h>

#include "fault.h"
#include "shader/affine.h"
#include "shader/lockstep.h"
#include "shader/stray_reads.h"

__attribute__((noreturn, cold)) static void report(const Wave *wave, const Instruction *in,
                                                   const Access *access, const Mapping *mapping,
                                                   uint64_t address, unsigned lane) {
    static const char *const VERBS[] = {[LOAD] = "reads", [STORE] = "writes", [ATOMIC] = "updates"};
    const Transfer *transfer = access->transfer;
    unsigned needed = transfer->kind == LOAD ? ACCESS_READ : ACCESS_WRITE;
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

INLINE void move_consecutive(const Access *access, bool loads, uint32_t *memory, size_t words) {
    enum { WORDS_PER_HOST_LINE = 16, WAVES_AHEAD = 3 };
    if (loads) {
        for (size_t word = 0; word < words * LANES; word += WORDS_PER_HOST_LINE)
            __builtin_prefetch(memory + WAVES_AHEAD * words * LANES + word);
        Row *rows = access->target;
        EACH_LANE(lane)
            for (size_t word = 0; word < words; word++) rows[word][lane] = memory[lane * words + word];
    } else {
        const Row *rows = access->data;
        EACH_LANE(lane)
            for (size_t word = 0; word < words; word++) memory[lane * words + word] = rows[word][lane];
    }
}

/* The usual case: all lanes, on consecutive elements of one, two or four words. */
INLINE bool can_be_consecutive(const Transfer *transfer) {
    return transfer->kind != ATOMIC &&
           (transfer->bytes == 4 || transfer->bytes == 8 || transfer->bytes == 16);
}

INLINE bool is_consecutive(const Row low_words, uint32_t size) {
    uint32_t first = low_words[0], differences = 0;
    if (low_words[1] - first != size) return false;
    unsigned shift = __builtin_ctz(size);
    EACH_LANE(lane) differences |= (low_words[lane] - first) ^ (uint32_t)lane << shift;
    return !differences && low_words[LANES - 1] > first;
}

/* False if the lanes have to go one by one after all. */
INLINE bool try_consecutive(Wave *wave, const Instruction *in, const Access *access, bool loads,
                            Mapping *mapping, uint64_t address) {
    uint32_t size = access->transfer->bytes;
    if (address % 4 || !allows(mapping, address, size * LANES, loads ? ACCESS_READ : ACCESS_WRITE))
        return false;
    wave->touched |= mapping->access;
    if (loads) note_read(wave, mapping, address);
    uint32_t *memory = (uint32_t *)bytes_at(mapping, address);
    if (size == 4) move_consecutive(access, loads, memory, 1);
    else if (size == 8) move_consecutive(access, loads, memory, 2);
    else move_consecutive(access, loads, memory, 4);
    if (is_modelled(wave)) count_consecutive(wave, in, mapping, address, size);
    return true;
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
        if (!allows(mapping, addresses[lane], transfer->bytes,
                    transfer->kind == LOAD ? ACCESS_READ : ACCESS_WRITE)) {
            access_across_buffers(wave, in, access, mapping, addresses[lane], lane);
            if (mapping && is_modelled(wave))
                count_scattered(wave, in, mapping, addresses, transfer->bytes, 1ull << lane);
            lanes &= lanes - 1;
            continue;
        }
        uint64_t inside = lanes & lanes_inside(mapping, addresses, transfer->bytes);
        wave->touched |= mapping->access;
        if (transfer->kind == LOAD) note_read(wave, mapping, SCATTERED_READS);
        uint64_t host_offset = (uint64_t)mapping->bytes - mapping->address;
        if (inside == ALL_LANES && transfer->kind == LOAD && transfer->bytes == 4)
            gather_words(access->target[0], addresses, host_offset);
        else move_lanes(access, addresses, host_offset, inside, true);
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
    (wave->gpu->has_avx2 ? scatter_avx2 : scatter_baseline)(wave, in, access, addresses, lanes);
}

/* Counts the instruction. `staging` takes the data of a load that goes on to LDS. */
INLINE Access begin(Wave *wave, const Instruction *in, Row *staging) {
    const Transfer *transfer = &in->opcode->transfer;
    EventKind first = in->segment == SEGMENT_BUFFER ? EVENT_ta_buffer_read : EVENT_ta_flat_read;
    wave->unit->counts[first + transfer->kind - LOAD]++;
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
    uint32_t high_differences = 0;
    if (is_wide)
        EACH_LANE(lane) high_differences |= pointer[1][lane] ^ pointer[1][0];

    _Alignas(32) Addresses addresses;
    if (high_differences) {
        EACH_LANE(lane) addresses[lane] = base + (pointer[0][lane] | (uint64_t)pointer[1][lane] << 32);
    } else {
        base += is_wide ? (uint64_t)pointer[1][0] << 32 : 0;
        if (lanes == ALL_LANES && can_be_consecutive(access->transfer) &&
            is_consecutive(pointer[0], access->transfer->bytes) &&
            try_consecutive(wave, in, access, access->transfer->kind == LOAD,
                            mapping_for(wave, in, base + pointer[0][0]), base + pointer[0][0]))
            return;
        EACH_LANE(lane) addresses[lane] = base + pointer[0][lane];
    }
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
    wave->counts[EVENT_flat_lds] += in_lds != 0;
    wave->counts[EVENT_flat_lds_only] += in_lds == lanes;
    return lanes & ~(in_lds | in_scratch);
}

/* The first active lane speaks for all. */
static bool must_pause_at_pointer(Wave *wave, const Instruction *in) {
    if (!active_lanes(wave)) return false;
    const Row *pointer = &wave->v[in->sources[0].index];
    unsigned lane = __builtin_ctzll(active_lanes(wave));
    uint64_t high = in->sources[0].registers == 2 ? (uint64_t)pointer[1][lane] << 32 : 0;
    bool loads = in->opcode->transfer.kind == LOAD;
    if (high == LDS_APERTURE) return must_pause_for_lds(wave, loads);
    uint64_t address = scalar64(wave, &in->sources[2]) + in->immediate + high + pointer[0][lane];
    return !loads && must_pause_to_store(wave, mapping_for(wave, in, address), address);
}

INLINE const Instruction *flat_or_global(Wave *wave, const Instruction *in) {
    if (in->may_pause && must_pause_at_pointer(wave, in)) return pause_before(wave, in);
    _Alignas(32) Row staging[WIDEST_ACCESS / 4];
    Access access = begin(wave, in, staging);
    uint64_t lanes = active_lanes(wave);
    if (in->segment == SEGMENT_FLAT) lanes = access_apertures(wave, in, &access, lanes);
    if (lanes) access_by_pointer(wave, in, &access, lanes);
    return finish(wave, in, staging);
}
HANDLER_BUILDS(static, flat_or_global)

/* An affine pointer shows by its step that the elements are consecutive. */
INLINE const Instruction *by_affine_pointer(Wave *wave, const Instruction *in, bool loads) {
    const Operand *pointer = &in->sources[0], *data = &in->sources[1];
    const Transfer *transfer = &in->opcode->transfer;
    bool is_wide = pointer->registers == 2;
    uint64_t affine = wave->affine & in->rows_read;
    if (affine != (is_wide ? 3ull : 1ull) << pointer->index || active_lanes(wave) != ALL_LANES ||
        wave->steps[pointer->slot] != transfer->bytes || (is_wide && wave->steps[pointer->slot + 1]))
        return take_slow_path(wave, in);
    uint64_t address = (is_wide ? scalar_pair(wave, pointer->slot) : wave->s[pointer->slot]) +
                       scalar64(wave, &in->sources[2]) + in->immediate;
    Mapping *mapping = mapping_for(wave, in, address);
    if (!loads && must_pause_to_store(wave, mapping, address)) return pause_before(wave, in);
    Access access = {transfer, &wave->v[in->target], &wave->v[data->index], NULL};
    if (!try_consecutive(wave, in, &access, loads, mapping, address)) return take_slow_path(wave, in);
    if (loads) wave->affine &= ~in->rows_written;
    wave->unit->counts[loads ? EVENT_ta_flat_read : EVENT_ta_flat_write]++;
    return next(in);
}

INLINE const Instruction *affine_load(Wave *wave, const Instruction *in) {
    return by_affine_pointer(wave, in, true);
}
HANDLER_BUILDS(static, affine_load)

INLINE const Instruction *affine_store(Wave *wave, const Instruction *in) {
    return by_affine_pointer(wave, in, false);
}
HANDLER_BUILDS(static, affine_store)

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
    if (in->may_pause && must_pause_at_buffer(wave, in)) return pause_before(wave, in);
    Row staging[WIDEST_ACCESS / 4];
    Access access = begin(wave, in, staging);
    access_buffer(wave, in, &access, active_lanes(wave));
    return finish(wave, in, staging);
}

void choose_memory_handler(Instruction *in, bool has_avx2) {
    static Handler *const BY_POINTER[] = BOTH_BUILDS(flat_or_global);
    static Handler *const AFFINE_LOAD[] = BOTH_BUILDS(affine_load), *const AFFINE_STORE[] =
                                                                        BOTH_BUILDS(affine_store);
    bool loads = in->opcode->transfer.kind == LOAD;
    in->may_pause = !loads || in->segment == SEGMENT_FLAT;
    if (in->segment == SEGMENT_BUFFER || in->segment == SEGMENT_SCRATCH) {
        in->execute = in->segment == SEGMENT_BUFFER ? buffer : scratch;
        return;
    }
    in->execute = BY_POINTER[has_avx2];
    const Operand *pointer = &in->sources[0], *data = &in->sources[1];
    bool stores_its_pointer =
        rows_from(pointer->index, pointer->registers) & rows_from(data->index, data->registers);
    in->is_plain = can_be_consecutive(&in->opcode->transfer) && !in->to_lds && !stores_its_pointer;
    in->fast_path = (loads ? AFFINE_LOAD : AFFINE_STORE)[has_avx2];
}
