/* Moves between registers, register files and lanes. */
#include "shader/isa/vector.h"
#include "shader/vector_unit.h"

OP1(v_mov_b32, valu_other, U32, a);
OP1(v_mov_b64, valu_other, B64, a);
OP2(v_cndmask_b32, valu_other | CARRY_IN, U32, carry ? b : a);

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
