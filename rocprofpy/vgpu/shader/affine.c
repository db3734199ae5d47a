#include "shader/affine.h"

#include "shader/isa/fast_paths.h"

INLINE void expand(Wave *wave, uint64_t registers) {
    EACH_ACTIVE_LANE(index, registers) {
        uint32_t first = wave->s[FIRST_AFFINE + index], step = wave->steps[FIRST_AFFINE + index];
        EACH_LANE(lane) wave->v[index][lane] = first + (uint32_t)lane * step;
    }
}
TWO_BUILDS(static, void, expand, (Wave * wave, uint64_t registers), (wave, registers))

void expand_affine_for(Wave *wave, const Instruction *in) {
    uint64_t needed =
        wave->affine & (in->rows_read | (active_lanes(wave) == ALL_LANES ? 0 : in->rows_written));
    wave->affine &= ~(in->rows_read | in->rows_written);
    if (needed) (wave->gpu->has_avx2 ? expand_avx2 : expand_baseline)(wave, needed);
}

void expand_all_affine(Wave *wave) {
    expand_baseline(wave, wave->affine);
    wave->affine = 0;
}

void wave_follow(Wave *wave, const Wave *first) {
    wave->pc = first->pc;
    wave->affine = first->affine;
    wave->touched |= first->touched;
    /* In pieces, since one long copy compiles to a slow string instruction. */
#pragma GCC unroll 17
    for (unsigned i = 0; i < FIRST_AFFINE; i += 8) memcpy(&wave->s[i], &first->s[i], 8 * sizeof *wave->s);
    EACH_ACTIVE_LANE(index, first->affine) {
        uint32_t step = wave->steps[FIRST_AFFINE + index] = first->steps[FIRST_AFFINE + index];
        wave->s[FIRST_AFFINE + index] = first->s[FIRST_AFFINE + index] + wave->index * LANES * step;
    }
}

/* A backward branch may end the wave's turn. */
static bool is_same_in_every_wave(const Instruction *in) {
    return in->opcode->is_uniform && !((in->opcode->flags & JUMPS) && in->immediate <= 0);
}

static bool can_be_affine(unsigned first, unsigned count) {
    return !count || first + count <= AFFINE_REGISTERS;
}

void plan_affine_use(Instruction *in) {
    bool is_eligible = in->target_is_scalar || can_be_affine(in->target, in->target_registers);
    for (Operand *source = in->sources; source < in->sources + 3; source++) {
        source->slot = source->is_vector ? FIRST_AFFINE + source->index % AFFINE_REGISTERS : source->index;
        if (!source->is_vector) continue;
        in->rows_read |= rows_from(source->index, source->registers);
        is_eligible &= can_be_affine(source->index, source->registers);
    }
    in->rows_written = in->target_is_scalar ? 0 : rows_from(in->target, in->target_registers);
    if (!in->is_plain) in->rows_read |= in->rows_written;

    Handler *fast_path = !in->is_plain || !is_eligible ? NULL
                         : in->fast_path               ? in->fast_path
                                                       : find_fast_path(in->opcode);
    in->is_shareable = fast_path ? !in->fast_path : is_same_in_every_wave(in);
    in->slow_path = in->execute;
    if (fast_path) in->execute = fast_path;
    else in->rows_awaited = in->rows_read | in->rows_written;
}
