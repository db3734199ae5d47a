/* Moves between registers, register files and lanes. */
#include "shader/isa/vector.h"
#include "shader/vector_unit.h"

OP1(v_mov_b32, valu_other, U32, a);
OP1(v_mov_b64, valu_other, B64, a);
OP2(v_cndmask_b32, valu_other | CARRY_IN, U32, carry ? b : a);
OP1(v_mov_b16, valu_other, U16, a);
OP2(v_cndmask_b16, valu_other | CARRY_IN, U16, carry ? b : a);

#define MOVE(name, flags) SAME_LANE_FUNCTION(name, name, v_mov_b32, valu_other | flags, U32, U32, NONE, NONE)

MOVE(v_accvgpr_read_b32, FROM_AGPR);
MOVE(v_accvgpr_write_b32, TO_AGPR);
MOVE(v_accvgpr_mov_b32, FROM_AGPR | TO_AGPR);

static uint32_t value_in_lane(const Wave *wave, const Operand *source, unsigned word, unsigned lane) {
    return source->is_vector ? wave->v[source->index + word][lane] : scalar64(wave, source) >> word * 32;
}

INLINE const Instruction *counted(Wave *wave, const Instruction *in) {
    count_active_lanes(wave);
    return next(in);
}

SPECIAL(v_nop, valu_other, NONE, NONE, NONE) { return counted(wave, in); }

/* One word of each source makes the result. */
SPECIAL(v_pk_mov_b32, valu_other | PACKED, U32, U32, U32) {
    Row words[2];
    for (unsigned i = 0; i < 2; i++) {
        const Operand *source = &in->sources[i];
        if (source->is_vector) copy_row(words[i], wave->v[source->index + (source->select == WORD_1)]);
        else fill_row(words[i], value_in_lane(wave, source, source->select == WORD_1, 0));
    }
    copy_lanes(wave->v[in->target], words[0], active_lanes(wave));
    copy_lanes(wave->v[in->target + 1], words[1], active_lanes(wave));
    return counted(wave, in);
}

SPECIAL(v_swap_b32, valu_other, U32, U32, NONE) {
    Row old;
    copy_row(old, wave->v[in->target]);
    copy_lanes(wave->v[in->target], wave->v[in->sources[0].index], active_lanes(wave));
    copy_lanes(wave->v[in->sources[0].index], old, active_lanes(wave));
    return counted(wave, in);
}

SPECIAL(v_swap_b16, valu_other, U16, U16) {
    EACH_ACTIVE_LANE(lane, active_lanes(wave)) {
        uint16_t *one = (uint16_t *)&wave->v[in->target][lane] + (in->target_select == WORD_1);
        uint16_t *other =
            (uint16_t *)&wave->v[in->sources[0].index][lane] + (in->sources[0].select == WORD_1);
        uint16_t old = *one;
        *one = *other;
        *other = old;
    }
    return counted(wave, in);
}

/* M0 counts on from the registers that the instruction names. */
static const Instruction *move_relative(Wave *wave, const Instruction *in, uint32_t from, uint32_t to) {
    const Operand *source = &in->sources[0];
    if ((uint64_t)in->target + to >= FIRST_AGPR ||
        (source->is_vector && (uint64_t)source->index + from >= FIRST_AGPR))
        wave_fault(wave, in, "the index %u is beyond the vector registers", MAX(from, to));
    EACH_ACTIVE_LANE(lane, active_lanes(wave))
        wave->v[in->target + to][lane] = value_in_lane(wave, source, source->is_vector ? from : 0, lane);
    return counted(wave, in);
}

SPECIAL(v_movrels_b32, valu_other, U32, U32) { return move_relative(wave, in, wave->s[M0], 0); }

SPECIAL(v_movreld_b32, valu_other, U32, U32) { return move_relative(wave, in, 0, wave->s[M0]); }

SPECIAL(v_movrelsd_b32, valu_other, U32, U32) { return move_relative(wave, in, wave->s[M0], wave->s[M0]); }

SPECIAL(v_movrelsd_2_b32, valu_other, U32, U32) {
    return move_relative(wave, in, wave->s[M0] & 0x3ff, wave->s[M0] >> 16 & 0x3ff);
}

/* A lane takes from its own row of 16, or the other of a pair. Two scalars or a vector say from which lane.
 */
static const Instruction *permute_rows(Wave *wave, const Instruction *in, unsigned other_row) {
    enum { READS_INACTIVE = 1, ZEROES = 2 }; /* in op_sel */
    const Operand *choice = &in->sources[1];
    uint64_t lanes = active_lanes(wave), offered = in->immediate & READS_INACTIVE ? ALL_LANES : lanes;
    uint64_t choices = choice->is_vector ? 0 : join(scalar32(wave, choice), scalar32(wave, &in->sources[2]));
    Row result;
    EACH_ACTIVE_LANE(lane, lanes) {
        unsigned column = choice->is_vector ? wave->v[choice->index][lane] : choices >> lane % 16 * 4;
        unsigned from = ((lane & ~15) ^ other_row) | column % 16;
        uint32_t otherwise = in->immediate & ZEROES ? 0 : wave->v[in->target][lane];
        result[lane] = offered >> from & 1 ? value_in_lane(wave, &in->sources[0], 0, from) : otherwise;
    }
    copy_lanes(wave->v[in->target], result, lanes);
    return counted(wave, in);
}

SPECIAL(v_permlane16_b32, valu_other, U32, U32, U32, U32) { return permute_rows(wave, in, 0); }

SPECIAL(v_permlanex16_b32, valu_other, U32, U32, U32, U32) { return permute_rows(wave, in, 16); }

SPECIAL(v_permlane16_var_b32, valu_other, U32, U32, U32) { return permute_rows(wave, in, 0); }

SPECIAL(v_permlanex16_var_b32, valu_other, U32, U32, U32) { return permute_rows(wave, in, 16); }

SPECIAL(v_permlane64_b32, valu_other, U32, U32) {
    if (in->lanes < LANES) return counted(wave, in);
    Row result;
    for (unsigned lane = 0; lane < LANES; lane++)
        result[lane] = value_in_lane(wave, &in->sources[0], 0, lane ^ 32);
    copy_lanes(wave->v[in->target], result, active_lanes(wave));
    return counted(wave, in);
}

SPECIAL(v_readfirstlane_b32, valu_other | TO_SCALAR, U32, U32, NONE) {
    wave->s[in->target] = value_in_lane(wave, &in->sources[0], 0, MAX(lowest_set_bit(active_lanes(wave)), 0));
    return counted(wave, in);
}

/* These two ignore EXEC. */
SPECIAL(v_readlane_b32, valu_other | TO_SCALAR, U32, U32, U32) {
    wave->s[in->target] =
        value_in_lane(wave, &in->sources[0], 0, value_in_lane(wave, &in->sources[1], 0, 0) % in->lanes);
    return counted(wave, in);
}

SPECIAL(v_writelane_b32, valu_other, U32, U32, U32) {
    wave->v[in->target][value_in_lane(wave, &in->sources[1], 0, 0) % in->lanes] =
        value_in_lane(wave, &in->sources[0], 0, 0);
    return counted(wave, in);
}
