/* A Radeon's dual instruction: two operations, which both read their sources before either writes. */
#include "shader/dual_issue.h"

#include "shader/affine.h"
#include "shader/vector_unit.h"

static void operate(const Wave *wave, const Instruction *in, const Opcode *opcode, const Operand sources[3],
                    Row *result) {
    Row copies[3][2];
    for (unsigned i = 0; i < 3; i++) {
        if (sources[i].is_vector) copy_row(copies[i][0], wave->v[sources[i].index]);
        else fill_row(copies[i][0], scalar32(wave, &sources[i]));
    }
    Instruction part = {.opcode = opcode,
                        .lane_function = opcode->lane_functions[uses_avx2()],
                        .lanes = in->lanes,
                        .mask = in->mask};
    run_in_float_mode(wave, &part, result, copies);
}

HANDLER(dual) {
    Row results[2];
    operate(wave, in, in->opcode, in->sources, &results[0]);
    operate(wave, in, in->second.opcode, in->second.sources, &results[1]);
    copy_lanes(wave->v[in->target], results[0], active_lanes(wave));
    copy_lanes(wave->v[in->second.target], results[1], active_lanes(wave));
    count_active_lanes(wave);
    return next(in);
}

void issue_together(Instruction *in, const Instruction *second) {
    in->execute = dual;
    in->second.opcode = second->opcode;
    in->second.target = second->target;
    memcpy(in->second.sources, second->sources, sizeof second->sources);
    in->rows_written = rows_from(second->target, 1);
    for (const Operand *source = second->sources; source < second->sources + 3; source++)
        if (source->is_vector) in->rows_read |= rows_from(source->index, source->registers);
}

static bool reads(const Operand sources[3], unsigned target) {
    for (const Operand *source = sources; source < sources + 3; source++)
        if (source->is_vector && source->registers && source->index == target) return true;
    return false;
}

static Instruction half_of(const Instruction *in, const Opcode *opcode, const Operand sources[3],
                           unsigned target) {
    Instruction half = {.opcode = opcode,
                        .lane_function = opcode->lane_functions[uses_avx2()],
                        .words = in->words,
                        .event = in->event,
                        .lanes = in->lanes,
                        .mask = in->mask,
                        .mask_target = DISCARDED,
                        .target = target,
                        .target_registers = 1,
                        .target_select = DWORD};
    memcpy(half.sources, sources, sizeof half.sources);
    choose_vector_handler(&half);
    return half;
}

bool split_dual(Instruction *in, Instruction *later) {
    if (in->execute != dual) return false;
    bool swaps = reads(in->second.sources, in->target);
    if (swaps && reads(in->sources, in->second.target)) return false;
    Instruction halves[] = {half_of(in, in->opcode, in->sources, in->target),
                            half_of(in, in->second.opcode, in->second.sources, in->second.target)};
    *in = halves[swaps];
    *later = halves[!swaps];
    later->event = EVENT_second_halves;
    return later->is_second_half = true;
}
