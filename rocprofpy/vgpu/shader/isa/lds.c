/* Local data share instructions, the lane exchanges that use its crossbar, and grid barriers. */
#include "shader/isa/atomics.h"
#include "shader/lds_unit.h"

#define ENTRY(name, ...)                                                                    \
    OPCODE(name, #name, EVENT_lds, NONE, {U32}, .team_handlers = BOTH_BUILDS(lds_transfer), \
           .transfer = {__VA_ARGS__})

ENTRY(ds_read_i8, LOAD, 1, .is_signed = true);
ENTRY(ds_read_u8, LOAD, 1);
ENTRY(ds_read_i16, LOAD, 2, .is_signed = true);
ENTRY(ds_read_u16, LOAD, 2);
ENTRY(ds_read_b32, LOAD, 4);
ENTRY(ds_read_b64, LOAD, 8);
ENTRY(ds_read_b96, LOAD, 12);
ENTRY(ds_read_b128, LOAD, 16);
ENTRY(ds_read2_b32, LOAD, 4, .pair_stride = 1);
ENTRY(ds_read2st64_b32, LOAD, 4, .pair_stride = 64);
ENTRY(ds_read2_b64, LOAD, 8, .pair_stride = 1);
ENTRY(ds_read2st64_b64, LOAD, 8, .pair_stride = 64);
ENTRY(ds_read_u8_d16, LOAD, 1, LOW_HALF);
ENTRY(ds_read_u8_d16_hi, LOAD, 1, HIGH_HALF);
ENTRY(ds_read_i8_d16, LOAD, 1, LOW_HALF, .is_signed = true);
ENTRY(ds_read_i8_d16_hi, LOAD, 1, HIGH_HALF, .is_signed = true);
ENTRY(ds_read_u16_d16, LOAD, 2, LOW_HALF);
ENTRY(ds_read_u16_d16_hi, LOAD, 2, HIGH_HALF);
ENTRY(ds_load_u8_d16, LOAD, 1, LOW_HALF, .keeps_other_half = true);
ENTRY(ds_load_u8_d16_hi, LOAD, 1, HIGH_HALF, .keeps_other_half = true);
ENTRY(ds_load_i8_d16, LOAD, 1, LOW_HALF, .keeps_other_half = true, .is_signed = true);
ENTRY(ds_load_i8_d16_hi, LOAD, 1, HIGH_HALF, .keeps_other_half = true, .is_signed = true);
ENTRY(ds_load_u16_d16, LOAD, 2, LOW_HALF, .keeps_other_half = true);
ENTRY(ds_load_u16_d16_hi, LOAD, 2, HIGH_HALF, .keeps_other_half = true);

ENTRY(ds_write_b8, STORE, 1);
ENTRY(ds_write_b16, STORE, 2);
ENTRY(ds_write_b32, STORE, 4);
ENTRY(ds_write_b64, STORE, 8);
ENTRY(ds_write_b96, STORE, 12);
ENTRY(ds_write_b128, STORE, 16);
ENTRY(ds_write2_b32, STORE, 4, .pair_stride = 1);
ENTRY(ds_write2st64_b32, STORE, 4, .pair_stride = 64);
ENTRY(ds_write2_b64, STORE, 8, .pair_stride = 1);
ENTRY(ds_write2st64_b64, STORE, 8, .pair_stride = 64);
ENTRY(ds_write_b8_d16_hi, STORE, 1, HIGH_HALF);
ENTRY(ds_write_b16_d16_hi, STORE, 2, HIGH_HALF);

COMBINE(rsub, data - old)
COMBINE(mskor, (old & ~data) | extra)
COMBINE(cmpst, old == data ? extra : old)
COMBINE(cmpst_f32, float_from_bits(old) == float_from_bits(data) ? extra : old)
COMBINE(cmpst_f64, double_from_bits(old) == double_from_bits(data) ? extra : old)

#define UPDATE(name, type, size, operation, extra)                                                 \
    ENTRY(ds_##name##_##type, ATOMIC, size, .combine = atomic_##operation, .has_extra = extra);    \
    ENTRY(ds_##name##_rtn_##type, ATOMIC, size, .combine = atomic_##operation, .has_extra = extra, \
          .returns = true)
#define BOTH_WIDTHS(name, letter, narrow, wide, extra) \
    UPDATE(name, letter##32, 4, narrow, extra);        \
    UPDATE(name, letter##64, 8, wide, extra)

ENTRY(ds_add_u32, ATOMIC, 4, .combine = atomic_add, .adds = true);
ENTRY(ds_add_rtn_u32, ATOMIC, 4, .combine = atomic_add, .adds = true, .returns = true);
UPDATE(add, u64, 8, add, false);
BOTH_WIDTHS(sub, u, sub, sub, false);
BOTH_WIDTHS(rsub, u, rsub, rsub, false);
BOTH_WIDTHS(inc, u, inc, inc, false);
BOTH_WIDTHS(dec, u, dec, dec, false);
BOTH_WIDTHS(min, i, min_i32, min_i64, false);
BOTH_WIDTHS(max, i, max_i32, max_i64, false);
BOTH_WIDTHS(min, u, umin, umin, false);
BOTH_WIDTHS(max, u, umax, umax, false);
BOTH_WIDTHS(and, b, and, and, false);
BOTH_WIDTHS(or, b, or, or, false);
BOTH_WIDTHS(xor, b, xor, xor, false);
BOTH_WIDTHS(mskor, b, mskor, mskor, true);
BOTH_WIDTHS(cmpst, b, cmpst, cmpst, true);
BOTH_WIDTHS(cmpst, f, cmpst_f32, cmpst_f64, true);
BOTH_WIDTHS(cmpstore, b, cmpswap, cmpswap, true);
BOTH_WIDTHS(cmpstore, f, cmpswap_f32, cmpswap_f64, true);
BOTH_WIDTHS(min, f, min_f32, min_f64, false);
BOTH_WIDTHS(max, f, max_f32, max_f64, false);
UPDATE(add, f32, 4, add_f32, false);
UPDATE(sub_clamp, u32, 4, sub_clamp, false);
UPDATE(cond_sub, u32, 4, cond_sub, false);
UPDATE(add, f64, 8, add_f64, false);
UPDATE(pk_add, f16, 4, pk_add_f16, false);
UPDATE(pk_add, bf16, 4, pk_add_bf16, false);
ENTRY(ds_wrxchg_rtn_b32, ATOMIC, 4, .combine = atomic_swap, .returns = true);
ENTRY(ds_wrxchg_rtn_b64, ATOMIC, 8, .combine = atomic_swap, .returns = true);

/* The transfer only tells the decoder which operands there are. The handler's body follows. */
#define SPECIAL(name, event, A, ...)                                                                    \
    HANDLER(name);                                                                                      \
    OPCODE(name, #name, EVENT_##event, NONE, {A}, .handlers = {name, name}, .transfer = {__VA_ARGS__}); \
    HANDLER(name)

static const Instruction *deliver(Wave *wave, const Instruction *in, const Row result) {
    copy_lanes(wave->v[in->target], result, active_lanes(wave));
    return next(in);
}

/* Inactive lanes give 0. */
INLINE uint32_t offered_by(const Wave *wave, const Operand *source, unsigned lane) {
    return active_lanes(wave) >> lane & 1 ? wave->v[source->index][lane] : 0;
}

/* On gfx11 each half of a wide wave keeps to itself. */
INLINE unsigned addressed_lane(const Wave *wave, const Instruction *in, unsigned lane) {
    unsigned reach = wave->gpu->description.chip->instructions->generation == GFX11 ? 31 : in->lanes - 1;
    return (lane & ~reach) | ((wave->v[in->sources[0].index][lane] + in->immediate) / 4 & reach);
}

SPECIAL(ds_bpermute_b32, lds, U32, STORE, 4, .returns = true) {
    Row result;
    for (unsigned lane = 0; lane < LANES; lane++)
        result[lane] = offered_by(wave, &in->sources[1], addressed_lane(wave, in, lane));
    return deliver(wave, in, result);
}

SPECIAL(ds_bpermute_fi_b32, lds, U32, STORE, 4, .returns = true) {
    Row result;
    EACH_ACTIVE_LANE(lane, active_lanes(wave))
        result[lane] = wave->v[in->sources[1].index][addressed_lane(wave, in, lane)];
    return deliver(wave, in, result);
}

SPECIAL(ds_permute_b32, lds, U32, STORE, 4, .returns = true) {
    Row result = {0};
    EACH_ACTIVE_LANE(lane, active_lanes(wave))
        result[addressed_lane(wave, in, lane)] = wave->v[in->sources[1].index][lane];
    return deliver(wave, in, result);
}

static unsigned swizzled_lane(unsigned pattern, unsigned lane) {
    unsigned half = lane & 32, mask = pattern & 31, amount = pattern >> 5 & 31;
    if (pattern >= 0xe000) /* the order of an FFT's butterflies */
        return half | (reverse_bits(lane) >> 59 & 31) >> __builtin_popcount(mask) | (lane & mask);
    if (pattern >= 0xc000) /* a rotation */
        return half | (lane & mask) | ((pattern & 0x400 ? lane - amount : lane + amount) & ~mask & 31);
    if (pattern >= 0x8000) /* within quads */
        return (lane & ~3) | (pattern >> lane % 4 * 2 & 3);
    return half | (((lane & mask) | amount) ^ pattern >> 10);
}

SPECIAL(ds_swizzle_b32, lds, U32, LOAD, 4) {
    Row result;
    for (unsigned lane = 0; lane < LANES; lane++)
        result[lane] = offered_by(wave, &in->sources[0], swizzled_lane(in->immediate, lane));
    return deliver(wave, in, result);
}

/* Adds the number of active lanes to a counter at M0, and gives them all its old value. */
static const Instruction *count_off(Wave *wave, const Instruction *in, Combine *combine) {
    Row offsets, amount, old;
    fill_row(offsets, (wave->s[M0] & 0xffff) + in->immediate);
    fill_row(amount, count_lanes(active_lanes(wave)));
    Transfer transfer = {.kind = ATOMIC, .bytes = 4, .combine = combine};
    access_lds(wave, in, &(Access){&transfer, &old, &amount, NULL}, offsets, 1);
    fill_row(old, old[0]);
    return deliver(wave, in, old);
}

SPECIAL(ds_consume, lds, NONE, LOAD, 4) { return count_off(wave, in, atomic_sub); }

SPECIAL(ds_append, lds, NONE, LOAD, 4) { return count_off(wave, in, atomic_add); }

INLINE unsigned grid_barrier_of(const Wave *wave, const Instruction *in) {
    return ((wave->s[M0] >> 16) + in->immediate) % GWS_RESOURCES;
}

/* The operand is one less than the number of waves that meet. */
INLINE int32_t others_expected(const Wave *wave, const Instruction *in) {
    return wave->v[in->sources[0].index][MAX(lowest_set_bit(active_lanes(wave)), 0)];
}

SPECIAL(ds_gws_init, gds, U32, NO_TRANSFER) {
    wave->gpu->grid_barriers[grid_barrier_of(wave, in)].still_expected = others_expected(wave, in);
    return next(in);
}

SPECIAL(ds_gws_barrier, gds, U32, NO_TRANSFER) {
    wave->grid_barrier = grid_barrier_of(wave, in);
    GridBarrier *barrier = &wave->gpu->grid_barriers[wave->grid_barrier];
    if (barrier->still_expected-- <= 0) {
        *barrier = (GridBarrier){others_expected(wave, in), barrier->generation + 1};
        return next(in);
    }
    wave->state = WAVE_AT_GRID_BARRIER;
    wave->grid_generation = barrier->generation;
    wave->barrier_address = in->address;
    wave->pc = in->address + in->words * 4;
    return NULL;
}
