#include "shader/lds_unit.h"

#include "fault.h"
#include "shader/lds_banks.h"
#include "shader/stray_reads.h"
#include "shader/words.h"

/* Tensile, which writes the GEMM kernels of rocBLAS and hipBLASLt, sends the lanes that it masks here. */
enum { MASKED_LANES_ADDRESS = 0xf00000, MASKED_LANES_BYTES = 0x20000 };

/* Silicon reads 0 and drops writes beyond the workgroup's LDS. Anywhere but at Tensile's address, that hides
 * a bug. */
__attribute__((cold, noinline)) static void access_outside(const Wave *wave, const Instruction *in,
                                                           const Access *access, const Row offsets,
                                                           uint64_t lanes) {
    EACH_ACTIVE_LANE(lane, lanes)
        if (offsets[lane] - MASKED_LANES_ADDRESS >= MASKED_LANES_BYTES &&
            !(access->transfer->kind == LOAD && excuse_stray_read(wave, in, "its LDS")))
            wave_fault(wave, in,
                       "lane %u accesses %u bytes at LDS address %#x, outside the workgroup's %u bytes",
                       (unsigned)lane, access->transfer->bytes, offsets[lane], wave->lds_bytes);
    clear_target(access, lanes);
}

INLINE void add_words(const Access *access, uint8_t *lds, const Row offsets, uint64_t lanes) {
    Row discarded;
    const uint32_t *amounts = access->data[0];
    uint32_t *old_values = access->target ? access->target[0] : discarded;
    EACH_ACTIVE_LANE(lane, lanes) {
        uint32_t *word = (uint32_t *)(lds + offsets[lane]), old = *word;
        *word = old + amounts[lane];
        old_values[lane] = old;
    }
}

INLINE void checked_move(Wave *wave, const Instruction *in, const Access *access, const Row offsets,
                         uint64_t lanes) {
    uint32_t size = access->transfer->bytes, end = wave->lds_bytes ? wave->lds_bytes - size + 1 : 0;
    uint64_t outside = THOSE_WHERE(lanes, lane, offsets[lane] >= end);
    if (outside) access_outside(wave, in, access, offsets, outside);
    lanes &= ~outside;
    if (wave->gpu->models_lds) count_bank_conflicts(wave, offsets, access->transfer, lanes);
    if (is_move(access->transfer)) return BEST_BUILD(move_words, access, wave->lds, offsets, lanes);
    if (access->transfer->adds) return add_words(access, wave->lds, offsets, lanes);
    _Alignas(32) Addresses addresses;
    EACH_LANE(lane) addresses[lane] = offsets[lane];
    move_lanes(access, addresses, (uint64_t)wave->lds, lanes, false);
}

void access_lds(Wave *wave, const Instruction *in, const Access *access, const Row offsets, uint64_t lanes) {
    checked_move(wave, in, access, offsets, lanes);
}

/* Some instructions have two addresses, and so two parts. */
INLINE unsigned parts_of(const Instruction *in) { return in->opcode->transfer.pair_stride ? 2 : 1; }

INLINE uint32_t offset_of_part(const Instruction *in, unsigned part) {
    unsigned unit = in->opcode->transfer.pair_stride * in->opcode->transfer.bytes;
    return unit ? (in->immediate >> part * 8 & 0xff) * unit : (uint32_t)in->immediate;
}

INLINE Access access_of_part(Wave *wave, const Instruction *in, unsigned part) {
    const Transfer *transfer = &in->opcode->transfer;
    return (Access){
        .transfer = transfer,
        .target = in->returns ? &wave->v[in->target + part * transfer->bytes / 4] : NULL,
        .data = &wave->v[in->sources[1 + part].index],
        .extra = &wave->v[in->sources[2].index],
    };
}

/* An affine address shows by its first value and its reach that all the workgroup is within LDS. */
INLINE bool try_affine_address(Team *team, const Instruction *in) {
    const Transfer *transfer = &in->opcode->transfer;
    const Operand *data = &in->sources[1], *more = &in->sources[2];
    size_t index = in->sources[0].affine_index;
    if (index == NO_AFFINE_REGISTER || !(team->affine >> index & 1) || !is_move(transfer) ||
        transfer->keeps_other_half)
        return false;
    uint64_t first = team->first[index], furthest = MAX(offset_of_part(in, 0), offset_of_part(in, 1));
    /* Moving all lanes by whole words only renames the banks. */
    uint32_t bits = first | offset_of_part(in, 0);
    if (team->waves[0]->gpu->models_lds)
        EACH_STEP(step) bits |= team->steps[index][step];
    if (bits % 4 || first + team->reach[index] + furthest + transfer->bytes > team->waves[0]->lds_bytes)
        return false;
    settle_rows(team, rows_from(data->index, data->registers) | rows_from(more->index, more->registers),
                in->rows_written);
    for (unsigned part = 0; part < parts_of(in); part++) {
        if (team->waves[0]->gpu->models_lds) count_team_conflicts(team, team->steps[index], transfer);
        unsigned registers =
            in->returns ? in->target + part * transfer->bytes / 4 : in->sources[1 + part].index;
        BEST_BUILD(move_affine, team, in, registers, team->waves[0]->lds + first + offset_of_part(in, part),
                   index);
    }
    return true;
}

INLINE void transfer_in_wave(Wave *wave, const Instruction *in) {
    if (!in->immediate && parts_of(in) == 1) {
        Access access = access_of_part(wave, in, 0);
        return checked_move(wave, in, &access, wave->v[in->sources[0].index], active_lanes(wave));
    }
    /* Both addresses come first, since the result may replace them. */
    _Alignas(32) Row offsets[2];
    const uint32_t *base = wave->v[in->sources[0].index];
    for (unsigned part = 0; part < parts_of(in); part++) {
        uint32_t offset = offset_of_part(in, part);
        EACH_LANE(lane) offsets[part][lane] = base[lane] + offset;
    }
    for (unsigned part = 0; part < parts_of(in); part++) {
        Access access = access_of_part(wave, in, part);
        checked_move(wave, in, &access, offsets[part], active_lanes(wave));
    }
}

const Instruction *move_in_lds(Wave *wave, const Instruction *in) {
    transfer_in_wave(wave, in);
    return next(in);
}

INLINE const Instruction *lds_transfer(Team *restrict team, const Instruction *restrict in) {
    if (try_affine_address(team, in)) return next(in);
    settle_affine(team, in);
    EACH_WAVE(wave, team) transfer_in_wave(wave, in);
    return next(in);
}
TEAM_HANDLER_BUILDS(, lds_transfer)
