/* Floats in scalar registers. The vector unit works them out, in one lane of a register that Radeons lack. */
#include "shader/scalar_floats.h"

#include "shader/vector_unit.h"

HANDLER(in_one_lane) {
    uint64_t exec = active_lanes(wave);
    set_scalar_pair(wave, EXEC, 1);
    in->vector_form(wave, in);
    set_scalar_pair(wave, EXEC, exec);
    wave->s[in->scalar_result] = wave->v[in->target][0];
    return next(in);
}

void run_on_scalars(Instruction *in) {
    in->scalar_result = in->target_registers ? in->target : DISCARDED;
    in->target = FIRST_AGPR;
    in->target_is_scalar = false;
    in->target_select = DWORD;
    in->mask_target = in->opcode->flags & CARRY_OUT ? SCC : DISCARDED;
    choose_vector_handler(in);
    in->vector_form = in->execute;
    in->execute = in_one_lane;
    in->run = NULL;
    in->is_plain = false;
}

bool runs_on_scalars(const Instruction *in) { return in->execute == in_one_lane; }
