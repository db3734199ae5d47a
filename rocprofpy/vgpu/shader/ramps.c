#include "shader/ramps.h"

#include "shader/isa/shortcuts.h"

INLINE void write_out(Wave *wave, uint64_t registers) {
    EACH_ACTIVE_LANE(index, registers) {
        uint32_t first = wave->s[FIRST_RAMP + index], step = wave->steps[FIRST_RAMP + index];
        EACH_LANE(lane) wave->v[index][lane] = first + (uint32_t)lane * step;
    }
}
TWO_BUILDS(static, void, write_out, (Wave * wave, uint64_t registers), (wave, registers))

void write_out_ramps_for(Wave *wave, const Instruction *in) {
    uint64_t needed =
        wave->ramps & (in->rows_read | (active_lanes(wave) == ALL_LANES ? 0 : in->rows_written));
    wave->ramps &= ~(in->rows_read | in->rows_written);
    if (needed) (wave->gpu->has_avx2 ? write_out_avx2 : write_out_baseline)(wave, needed);
}

void write_out_all_ramps(Wave *wave) {
    write_out_baseline(wave, wave->ramps);
    wave->ramps = 0;
}

void wave_follow(Wave *wave, const Wave *first) {
    wave->pc = first->pc;
    wave->ramps = first->ramps;
    wave->touched |= first->touched;
    /* In pieces, since one long copy compiles to a slow string instruction. */
#pragma GCC unroll 17
    for (unsigned i = 0; i < FIRST_RAMP; i += 8) memcpy(&wave->s[i], &first->s[i], 8 * sizeof *wave->s);
    EACH_ACTIVE_LANE(index, first->ramps) {
        uint32_t step = wave->steps[FIRST_RAMP + index] = first->steps[FIRST_RAMP + index];
        wave->s[FIRST_RAMP + index] = first->s[FIRST_RAMP + index] + wave->index * LANES * step;
    }
}

/* A backward branch may end the wave's turn. */
static bool is_same_in_every_wave(const Instruction *in) {
    return in->opcode->is_uniform && !((in->opcode->code & JUMPS) && in->immediate <= 0);
}

static bool can_be_ramps(unsigned first, unsigned count) { return !count || first + count <= RAMP_REGISTERS; }

void plan_for_ramps(Instruction *in) {
    bool is_eligible = in->target_is_scalar || can_be_ramps(in->target, in->target_registers);
    for (Operand *source = in->sources; source < in->sources + 3; source++) {
        source->slot = source->is_vector ? FIRST_RAMP + source->index % RAMP_REGISTERS : source->index;
        if (!source->is_vector) continue;
        in->rows_read |= rows_from(source->index, source->registers);
        is_eligible &= can_be_ramps(source->index, source->registers);
    }
    in->rows_written = in->target_is_scalar ? 0 : rows_from(in->target, in->target_registers);
    if (!in->is_plain) in->rows_read |= in->rows_written;

    Handler *shortcut = !in->is_plain || !is_eligible ? NULL
                        : in->shortcut                ? in->shortcut
                                                      : find_shortcut(in->opcode);
    in->is_shareable = shortcut ? !in->shortcut : is_same_in_every_wave(in);
    in->long_way = in->execute;
    if (shortcut) in->execute = shortcut;
    else in->rows_awaited = in->rows_read | in->rows_written;
}
