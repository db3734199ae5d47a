/* Scalar loads and stores, and the clocks. */
#include <inttypes.h>

#include "fault.h"
#include "shader/isa/clocks.h"
#include "shader/stray_reads.h"
#include "shader/team.h"

enum { WIDEST_LOAD = 64 };

INLINE uint64_t offset_of(const Wave *wave, const Instruction *in) {
    return (uint64_t)scalar32(wave, &in->mask) + in->immediate;
}

/* Compilers round a load up to the next size that exists, where they know it to stay in the page. */
static bool is_widened(const Mapping *mapping, uint64_t address, unsigned size, unsigned access) {
    return access == ACCESS_READ && allows(mapping, address, size / 2 + 1, access) &&
           address % PAGE_BYTES + size <= PAGE_BYTES;
}

/* For an access that lies in no one buffer: a fault, unless it is a load that spans two, was widened or is
 * excused. */
__attribute__((cold, noinline)) static void *bytes_past_the_end(const Wave *wave, const Instruction *in,
                                                                const Mapping *mapping, uint64_t address,
                                                                unsigned size, unsigned access) {
    static _Thread_local uint8_t copy[WIDEST_LOAD];
    if (is_widened(mapping, address, size, access)) return bytes_at(mapping, address);
    if (access == ACCESS_READ && (copy_across_buffers(&wave->gpu->memory, address, copy, size, access) ||
                                  read_astray(wave, in, address, copy, size)))
        return copy;
    wave_fault(wave, in, "the wave %s %u bytes at %#" PRIx64 ", which %s",
               access == ACCESS_READ ? "reads" : "writes", size, address,
               access_problem(&wave->gpu->memory, address, size, access));
}

INLINE void *checked(Wave *wave, const Instruction *in, uint64_t address, unsigned size, unsigned access) {
    address &= ~3ull;
    Mapping *mapping = find_mapping(&wave->gpu->memory, address, (uint32_t *)&in->mapping_hint);
    if (!allows(mapping, address, size, access))
        return bytes_past_the_end(wave, in, mapping, address, size, access);
    wave->touched |= mapping->access;
    return bytes_at(mapping, address);
}

INLINE void *pointed_at(Wave *wave, const Instruction *in, unsigned size, unsigned access) {
    return checked(wave, in, scalar64(wave, &in->sources[0]) + offset_of(wave, in), size, access);
}

/* Beyond the descriptor's size, a word reads 0. */
static uint32_t word_in_buffer(Wave *wave, const Instruction *in, const uint32_t descriptor[4],
                               uint64_t offset) {
    uint64_t base = descriptor[0] | (uint64_t)(descriptor[1] & 0xffff) << 32;
    uint32_t stride = descriptor[1] >> 16 & 0x3fff;
    uint64_t size = (uint64_t)descriptor[2] * (stride ? stride : 1);
    return offset < size ? *(uint32_t *)checked(wave, in, base + offset, 4, ACCESS_READ) : 0;
}

/* The words may replace the descriptor. */
HANDLER(load_from_buffer) {
    uint32_t descriptor[4];
    memcpy(descriptor, &wave->s[in->sources[0].index], sizeof descriptor);
    uint64_t offset = offset_of(wave, in);
    for (unsigned i = 0; i < in->target_registers; i++)
        wave->s[in->target + i] = word_in_buffer(wave, in, descriptor, offset + i * 4);
    return next(in);
}

/* A part of the word that holds it. */
HANDLER(load_narrow) {
    const Transfer *transfer = &in->opcode->transfer;
    const Operand *base = &in->sources[0];
    uint64_t offset = offset_of(wave, in), address = scalar64(wave, base) + offset;
    uint32_t word = base->registers == 4 ? word_in_buffer(wave, in, &wave->s[base->index], offset)
                                         : *(uint32_t *)checked(wave, in, address, 4, ACCESS_READ);
    unsigned spare = 32 - transfer->bytes * 8;
    word <<= spare - (address & (4 - transfer->bytes)) * 8;
    wave->s[in->target] = transfer->is_signed ? (uint32_t)((int32_t)word >> spare) : word >> spare;
    return next(in);
}

#define ENTRY(name, A, size, handler, ...)                                                             \
    OPCODE(name, #name, EVENT_smem, NONE, {A}, .handlers = {handler, handler}, .transfer.bytes = size, \
           __VA_ARGS__)

/* Mostly all the waves read the same words. */
INLINE const Instruction *load(Team *team, const Instruction *in, unsigned size) {
    bool is_same = is_common(team, &in->sources[0]) && is_common(team, &in->mask);
    const void *bytes = NULL;
    EACH_WAVE(wave, team) {
        if (!bytes || !is_same) bytes = pointed_at(wave, in, size, ACCESS_READ);
        memcpy(&wave->s[in->target], bytes, size);
    }
    return next(in);
}

/* A handler for each size, so that the copy is inline. */
#define LOADS(suffix, size)                                                                   \
    TEAM_HANDLER(load_##suffix) { return load(team, in, size); }                              \
    ENTRY(s_load_##suffix, U64, size, NULL, .team_handlers = {load_##suffix, load_##suffix}); \
    ENTRY(s_buffer_load_##suffix, B64, size, load_from_buffer)

LOADS(dword, 4);
LOADS(dwordx2, 8);
LOADS(dwordx3, 12);
LOADS(dwordx4, 16);
LOADS(dwordx8, 32);
LOADS(dwordx16, 64);

#define NARROW_LOADS(suffix, size, sign)                                        \
    ENTRY(s_load_##suffix, U64, size, load_narrow, .transfer.is_signed = sign); \
    ENTRY(s_buffer_load_##suffix, B64, size, load_narrow, .transfer.is_signed = sign)

NARROW_LOADS(i8, 1, true);
NARROW_LOADS(u8, 1, false);
NARROW_LOADS(i16, 2, true);
NARROW_LOADS(u16, 2, false);

HANDLER(store) {
    unsigned size = in->opcode->transfer.bytes;
    memcpy(pointed_at(wave, in, size, ACCESS_WRITE), &wave->s[in->target], size);
    return next(in);
}

ENTRY(s_store_dword, U64, 4, store);
ENTRY(s_store_dwordx2, U64, 8, store);
ENTRY(s_store_dwordx4, U64, 16, store);

/* The scalar cache is not simulated. */
HANDLER(nothing) {
    (void)wave;
    return next(in);
}

ENTRY(s_dcache_inv, NONE, 0, nothing);
ENTRY(s_dcache_wb, NONE, 0, nothing);
ENTRY(s_dcache_inv_vol, NONE, 0, nothing);
ENTRY(s_dcache_wb_vol, NONE, 0, nothing);
ENTRY(s_prefetch_inst, U64, 0, nothing);
ENTRY(s_prefetch_data, U64, 0, nothing);
ENTRY(s_buffer_prefetch_data, B64, 0, nothing);
ENTRY(s_prefetch_inst_pc_rel, U32, 0, nothing);
ENTRY(s_prefetch_data_pc_rel, U32, 0, nothing);

HANDLER(read_shader_clock) {
    set_scalar_pair(wave, in->target, shader_clock(wave));
    return next(in);
}

HANDLER(read_real_time) {
    set_scalar_pair(wave, in->target, real_time(wave));
    return next(in);
}

ENTRY(s_memtime, NONE, 8, read_shader_clock);
ENTRY(s_memrealtime, NONE, 8, read_real_time);
