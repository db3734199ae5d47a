/* Scalar loads and stores, and the clocks. */
#include <inttypes.h>

#include "shader/lockstep.h"
#include "shader/stray_reads.h"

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
    note_read(wave, mapping, SCATTERED_READS);
    return bytes_at(mapping, address);
}

INLINE void *pointed_at(Wave *wave, const Instruction *in, unsigned size, unsigned access) {
    return checked(wave, in, scalar64(wave, &in->sources[0]) + offset_of(wave, in), size, access);
}

HANDLER(load_from_buffer) {
    const uint32_t *descriptor = &wave->s[in->sources[0].index];
    uint64_t base = descriptor[0] | (uint64_t)(descriptor[1] & 0xffff) << 32, offset = offset_of(wave, in);
    uint32_t stride = descriptor[1] >> 16 & 0x3fff;
    uint64_t size = (uint64_t)descriptor[2] * (stride ? stride : 1);
    for (unsigned i = 0; i < in->target_registers; i++, offset += 4)
        wave->s[in->target + i] =
            offset < size ? *(uint32_t *)checked(wave, in, base + offset, 4, ACCESS_READ) : 0;
    return next(in);
}

#define ENTRY(name, A, size, handler, ...)                                                             \
    OPCODE(name, #name, EVENT_smem, NONE, {A}, .handlers = {handler, handler}, .transfer.bytes = size, \
           __VA_ARGS__)

/* A handler for each size, so that the copy is inline. */
#define LOADS(suffix, size)                                                          \
    HANDLER(load_##suffix) {                                                         \
        memcpy(&wave->s[in->target], pointed_at(wave, in, size, ACCESS_READ), size); \
        return next(in);                                                             \
    }                                                                                \
    ENTRY(s_load_##suffix, U64, size, load_##suffix, .is_uniform = true);            \
    ENTRY(s_buffer_load_##suffix, B64, size, load_from_buffer)

LOADS(dword, 4);
LOADS(dwordx2, 8);
LOADS(dwordx4, 16);
LOADS(dwordx8, 32);
LOADS(dwordx16, 64);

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

/* Both clocks follow the host's, so a wave that waits on one is not stuck. */
INLINE const Instruction *read_clock(Wave *wave, const Instruction *in, uint64_t value) {
    set_scalar_pair(wave, in->target, value);
    wave->touched |= ACCESS_BY_OTHERS;
    return next(in);
}

HANDLER(read_shader_clock) {
    return read_clock(wave, in,
                      (unsigned __int128)host_nanoseconds() * wave->gpu->description.clock_mhz / 1000);
}

HANDLER(read_real_time) { return read_clock(wave, in, gpu_ticks()); }

ENTRY(s_memtime, NONE, 8, read_shader_clock);
ENTRY(s_memrealtime, NONE, 8, read_real_time);
