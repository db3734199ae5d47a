/* What else came with gfx950: truth tables, swaps between rows of lanes, and LDS reads that transpose. */
#include "shader/isa/small_floats.h"
#include "shader/isa/vector.h"
#include "shader/lds_unit.h"
#include "shader/vector_unit.h"

INLINE uint32_t choose_bits(uint32_t selector, uint32_t ones, uint32_t zeros) {
    return (selector & ones) | (~selector & zeros);
}

INLINE uint32_t look_up_2(uint32_t b, uint32_t c, uint32_t table) {
    return choose_bits(b, choose_bits(c, -(table >> 3 & 1), -(table >> 2 & 1)),
                       choose_bits(c, -(table >> 1 & 1), -(table & 1)));
}

OP3(v_bitop3_b32, valu_other | HAS_TRUTH_TABLE, U32, choose_bits(a, look_up_2(b, c, mask >> 4), look_up_2(b, c, mask)));
SAME_LANE_FUNCTION(v_bitop3_b16, v_bitop3_b16, v_bitop3_b32, valu_other | HAS_TRUTH_TABLE | KEEPS_HALF, U16,
                   U16, U16, U16);

#define SHIFT_AND_PACK(name, low, high) \
    TERNARY(name, int32 | KEEPS_HALF, U16, I32, I32, U32, (CLAMP(a >> c % 32, low, high) & 0xff) | CLAMP(b >> c % 32, low, high) << 8)

SHIFT_AND_PACK(v_ashr_pk_i8_i32, INT8_MIN, INT8_MAX);
SHIFT_AND_PACK(v_ashr_pk_u8_i32, 0, UINT8_MAX);

/* The target's odd rows of `width` lanes change places with the source's even ones. */
static const Instruction *swap_rows(Wave *wave, const Instruction *in, unsigned width) {
    if (!in->sources[0].is_vector) wave_fault(wave, in, "its source is no vector register");
    uint32_t *target = wave->v[in->target], *source = wave->v[in->sources[0].index];
    Row swapped;
    for (unsigned lane = 0; lane < LANES; lane++)
        swapped[lane] = (lane & width ? source : target)[lane ^ width];
    EACH_ACTIVE_LANE(lane, active_lanes(wave)) (lane & width ? target : source)[lane] = swapped[lane];
    count_active_lanes(wave);
    return next(in);
}

SPECIAL(v_permlane16_swap_b32, valu_other, U32, U32, NONE) { return swap_rows(wave, in, 16); }

SPECIAL(v_permlane32_swap_b32, valu_other, U32, U32, NONE) { return swap_rows(wave, in, 32); }

/* Each 16 lanes read a matrix of 16 columns, row after row. Then each lane takes one column. */
INLINE const Instruction *read_transposed(Wave *wave, const Instruction *in, unsigned bits) {
    enum { COLUMNS = 16, MOST_REGISTERS = 3 };
    if (active_lanes(wave) != ALL_LANES) wave_fault(wave, in, "it needs every lane to be active");
    if (!move_in_lds(wave, in)) return NULL;
    unsigned per_lane = in->opcode->transfer.bytes * 8 / bits;
    Row columns[MOST_REGISTERS] = {0};
    for (unsigned lane = 0; lane < LANES; lane++) {
        for (unsigned row = 0; row < per_lane; row++) {
            unsigned place = row * COLUMNS + lane % COLUMNS, reader = (lane & -COLUMNS) + place / per_lane;
            uint32_t element = bits_at(&wave->v[in->target], reader, place % per_lane * bits, bits);
            add_bits_at(columns, lane, row * bits, bits, element & ((1u << bits) - 1));
        }
    }
    memcpy(&wave->v[in->target], columns, in->target_registers * sizeof(Row));
    return next(in);
}

#define TRANSPOSING(name, bytes, bits)                        \
    HANDLER(name) { return read_transposed(wave, in, bits); } \
    OPCODE(name, #name, EVENT_lds, NONE, {U32}, .handlers = {name, name}, .transfer = {LOAD, bytes})

TRANSPOSING(ds_read_b64_tr_b4, 8, 4);
TRANSPOSING(ds_read_b96_tr_b6, 12, 6);
TRANSPOSING(ds_read_b64_tr_b8, 8, 8);
TRANSPOSING(ds_read_b64_tr_b16, 8, 16);
