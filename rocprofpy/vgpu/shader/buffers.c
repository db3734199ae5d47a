/* Memory reached through a buffer descriptor, and scratch, whose lanes are interleaved word by word. */
#include <inttypes.h>

#include "shader/memory_unit.h"

INLINE uint64_t swizzled(const Instruction *in, uint64_t base, int32_t offset, size_t lane) {
    return base + (int64_t)(offset >> 2) * in->lanes * 4 + lane * 4 + (offset & 3);
}

static void check_scratch(const Wave *wave, const Instruction *in, unsigned size, uint64_t base,
                          const Row offsets, uint64_t lanes) {
    int64_t origin = (int64_t)(base - wave->scratch) / in->lanes, limit = wave->scratch_bytes / in->lanes;
    EACH_ACTIVE_LANE(lane, lanes) {
        int64_t offset = origin + (int32_t)offsets[lane];
        if (offset < 0 || offset + size > limit)
            wave_fault(wave, in,
                       "lane %u accesses %u bytes at scratch address %#" PRIx32 ", outside its %" PRId64
                       " bytes of scratch (a bad index, or a stack overflow)",
                       (unsigned)lane, size, (uint32_t)offset, limit);
    }
}

/* An element that straddles words is not contiguous in memory, so it goes through a copy. */
static void access_unaligned(Wave *wave, const Instruction *in, const Access *access, uint64_t base,
                             const Row offsets, uint64_t lanes) {
    uint8_t *bytes =
        translate(&wave->gpu->memory, wave->scratch, wave->scratch_bytes, ACCESS_WRITE, "scratch");
    uint8_t copies[LANES][WIDEST_ACCESS];
    Addresses addresses;
    EACH_LANE(lane) addresses[lane] = (uint64_t)copies[lane];
    bool loads = access->transfer->kind == LOAD;
    if (!loads) move_lanes(access, addresses, 0, lanes, false);
    EACH_ACTIVE_LANE(lane, lanes) {
        for (unsigned i = 0; i < access->transfer->bytes; i++) {
            uint8_t *memory = bytes + swizzled(in, base - wave->scratch, offsets[lane] + i, lane);
            *(loads ? &copies[lane][i] : memory) = loads ? *memory : copies[lane][i];
        }
    }
    if (loads) move_lanes(access, addresses, 0, lanes, false);
}

void access_scratch(Wave *wave, const Instruction *in, const Access *access, uint64_t base, const Row offsets,
                    uint64_t lanes) {
    unsigned size = access->transfer->bytes, alignment = size < 4 ? size : 4;
    if (access->transfer->kind == ATOMIC && lanes)
        wave_fault(wave, in, "an atomic operation on scratch memory, which the hardware does not have");
    check_scratch(wave, in, size, base, offsets, lanes);
    if (lanes & LANES_WHERE(lane, (offsets[lane] & (alignment - 1)) != 0))
        return access_unaligned(wave, in, access, base, offsets, lanes);
    for (unsigned word = 0; word * 4 < size; word++) {
        Addresses addresses;
        EACH_LANE(lane) addresses[lane] = swizzled(in, base, offsets[lane] + word * 4, lane);
        Access part = word_of(access, word);
        access_global(wave, in, &part, addresses, lanes);
    }
}

/* What is held against the number of records. A Radeon's descriptor chooses, by these numbers. */
typedef enum { INDEX_AND_STRIDE, INDEX, NOTHING, OFFSET } RangeCheck;

typedef struct {
    uint64_t base;
    uint32_t stride, records, scalar_offset;
    bool is_swizzled, adds_lane;
    RangeCheck check;
} Descriptor;

static Descriptor read_descriptor(const Wave *wave, const Instruction *in) {
    const uint32_t *words = &wave->s[in->sources[2].index];
    uint32_t scalar_offset = scalar32(wave, &in->mask), stride = words[1] >> 16 & 0x3fff;
    bool is_radeon = wave->gpu->description.chip->instructions->generation >= GFX11;
    return (Descriptor){
        .base = (words[0] | (uint64_t)(words[1] & 0xffff) << 32) + scalar_offset,
        .stride = stride,
        .records = words[2],
        .scalar_offset = scalar_offset,
        .is_swizzled = words[1] >> (is_radeon ? 30 : 31),
        .adds_lane = words[3] >> 23 & 1,
        .check = is_radeon ? words[3] >> 28 & 3
                 : stride  ? INDEX
                           : OFFSET,
    };
}

static uint64_t lanes_in_range(const Descriptor *buffer, const Row indices, const Row offsets, unsigned end) {
    switch (buffer->check) {
    case INDEX_AND_STRIDE:
        return LANES_WHERE(lane, (indices[lane] < buffer->records) &
                                     ((uint64_t)offsets[lane] + end <= buffer->stride));
    case INDEX: return LANES_WHERE(lane, indices[lane] < buffer->records);
    case NOTHING: return buffer->records ? ALL_LANES : 0;
    default:
        return LANES_WHERE(lane, (uint64_t)offsets[lane] + buffer->scalar_offset + end <= buffer->records);
    }
}

/* Beyond the descriptor's size, loads give 0 and stores are dropped, word by word. Kernels rely on that. */
void access_buffer(Wave *wave, const Instruction *in, const Access *access, uint64_t lanes) {
    Descriptor buffer = read_descriptor(wave, in);
    const Row *operands = &wave->v[in->sources[0].index];
    Row indices, offsets;
    EACH_LANE(lane) offsets[lane] = in->immediate + (in->has_offset ? operands[in->has_index][lane] : 0);
    if (buffer.is_swizzled && buffer.adds_lane && !buffer.stride && !in->has_index)
        return access_scratch(wave, in, access, buffer.base, offsets, lanes);
    if (buffer.is_swizzled)
        wave_fault(wave, in, "a swizzled buffer other than scratch, which is not simulated");

    EACH_LANE(lane) indices[lane] = (in->has_index ? operands[0][lane] : 0) + (buffer.adds_lane ? lane : 0);
    unsigned size = access->transfer->bytes;
    uint64_t outside = lanes & ~lanes_in_range(&buffer, indices, offsets, size);
    bool is_done =
        !buffer.stride && try_access_by_offsets(wave, in, access, buffer.base, offsets, lanes & ~outside);
    if (is_done && !outside) return;
    Addresses addresses;
    EACH_LANE(lane) addresses[lane] = buffer.base + (uint64_t)indices[lane] * buffer.stride + offsets[lane];
    if (!is_done) access_global(wave, in, access, addresses, lanes & ~outside);
    clear_target(access, outside);
    for (unsigned word = 0; outside && access->transfer->kind != ATOMIC && word + 1 < size / 4; word++) {
        Access part = word_of(access, word);
        access_global(wave, in, &part, addresses,
                      outside & lanes_in_range(&buffer, indices, offsets, word * 4 + 4));
        EACH_LANE(lane) addresses[lane] += 4;
    }
}
