/* Moves data between a wave's registers and global memory, scratch or LDS. */
#pragma once

#include "device/caches.h"
#include "shader/team.h"

enum { WIDEST_ACCESS = 16 };
#define LARGEST_OFFSET (UINT32_MAX - 2 * SECTOR_BYTES)

typedef uint64_t Addresses[LANES];

/* One access of some lanes. */
typedef struct {
    const Transfer *transfer;
    Row *target; /* NULL for stores, and atomics that return nothing */
    const Row *data, *extra;
} Access;

void choose_memory_handler(Instruction *in);

/* Each lane's bytes are at its address plus `host_offset`, and have been checked. */
void move_lanes(const Access *access, const Addresses addresses, uint64_t host_offset, uint64_t lanes,
                bool is_shared);

/* These check the addresses first. */
void access_global(Wave *wave, const Instruction *in, const Access *access, const Addresses addresses,
                   uint64_t lanes);
/* Quicker, for addresses that are `origin` plus 32 bits. False if it takes access_global. */
bool try_access_by_offsets(Wave *wave, const Instruction *in, const Access *access, uint64_t origin,
                           const Row offsets, uint64_t lanes);
/* `offsets` are within each lane's own part of the swizzled memory at `base`. */
void access_scratch(Wave *wave, const Instruction *in, const Access *access, uint64_t base, const Row offsets,
                    uint64_t lanes);
void access_buffer(Wave *wave, const Instruction *in, const Access *access, uint64_t lanes);

/* See coalescer.c. `size` is the bytes of each lane. */
void count_scattered(const Wave *wave, const Instruction *in, const Mapping *mapping,
                     const Addresses addresses, unsigned size, uint64_t lanes);
/* Each lane's address is `origin` plus its offset, which is at most LARGEST_OFFSET. */
void count_offsets(const Wave *wave, const Instruction *in, const Mapping *mapping, uint64_t origin,
                   const Row offsets, uint64_t lanes);

/* The same for a team whose addresses are affine, from `address` on. */
void count_affine(const Team *team, const Instruction *in, const Mapping *mapping, uint64_t address,
                  const uint32_t *steps);

INLINE RequestKind request_kind(const Instruction *in) {
    TransferKind kind = in->opcode->transfer.kind;
    return kind == LOAD ? REQUEST_READ : kind == STORE ? REQUEST_WRITE : REQUEST_ATOMIC + in->returns;
}

/* Of the target register. With SRAM ECC, as on Instinct, a load into half a register clears the other half.
 */
INLINE uint32_t bits_kept_by(const Transfer *transfer) {
    return !transfer->keeps_other_half ? 0 : transfer->part == HIGH_HALF ? 0xffff : 0xffff0000;
}

/* A byte or half a word, between memory and the low bits of `part`. */
INLINE void move_part(uint32_t *part, void *memory, size_t bytes, bool loads) {
    typedef uint16_t Unaligned __attribute__((aligned(1)));
    if (loads) *part = bytes == 1 ? *(uint8_t *)memory : *(Unaligned *)memory;
    else if (bytes == 1) *(uint8_t *)memory = *part;
    else *(Unaligned *)memory = *part;
}

INLINE uint32_t part_to_store(const Transfer *transfer, uint32_t word) {
    return word >> (transfer->part == HIGH_HALF ? 16 : 0);
}

/* How a loaded part goes into its register. Worked out before a loop over lanes, which then has no branch. */
typedef struct {
    uint32_t sign, shift, taken, kept;
} Placing;

INLINE Placing placing_of(const Transfer *transfer) {
    return (Placing){transfer->is_signed << (transfer->bytes * 8 - 1), transfer->part == HIGH_HALF ? 16 : 0,
                     transfer->part == LOW_HALF ? 0xffff : UINT32_MAX, bits_kept_by(transfer)};
}

INLINE uint32_t with_loaded_part(Placing placing, uint32_t word, uint32_t part) {
    return (((part ^ placing.sign) - placing.sign) << placing.shift & placing.taken) | (word & placing.kept);
}

/* What an access out of range loads. */
INLINE void clear_target(const Access *access, uint64_t lanes) {
    uint32_t kept = bits_kept_by(access->transfer);
    for (unsigned word = 0; access->target && word * 4 < access->transfer->bytes; word++)
        EACH_ACTIVE_LANE(lane, lanes) access->target[word][lane] &= kept;
}

/* The same access for only the `index`th word of each lane's data. */
INLINE Access word_of(const Access *access, unsigned index) {
    static const Transfer WORDS[] = {{.kind = LOAD, .bytes = 4}, {.kind = STORE, .bytes = 4}};
    if (access->transfer->bytes <= 4) return *access;
    bool loads = access->transfer->kind == LOAD;
    return (Access){&WORDS[!loads], loads ? access->target + index : NULL, access->data + index, NULL};
}
