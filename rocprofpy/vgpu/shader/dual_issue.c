/* A Radeon's dual instruction: two operations, which both read their sources before either writes. */
#include "shader/dual_issue.h"

#include "shader/affine.h"
#include "shader/vector_unit.h"

__attribute__((cold, noinline)) static void operate_in_float_mode(const Wave *wave, const Instruction *in,
                                                                  const Opcode *opcode, const Row *rows[3],
                                                                  Row *result) {
    Row copies[3][2];
    for (unsigned i = 0; i < 3; i++) copy_row(copies[i][0], *rows[i]);
    Instruction part = {
        .opcode = opcode, .lane_function = opcode->lane_functions[0], .lanes = in->lanes, .mask = in->mask};
    run_in_float_mode(wave, &part, result, copies);
}

INLINE void operate(const Wave *wave, const Instruction *in, const Opcode *opcode, const Operand sources[3],
                    Row *result) {
    _Alignas(32) Row spread[3];
    const Row *rows[3];
    for (unsigned i = 0; i < 3; i++) {
        rows[i] = sources[i].is_vector ? &wave->v[sources[i].index] : &spread[i];
        if (!sources[i].is_vector) fill_row(spread[i], scalar32(wave, &sources[i]));
    }
    if (wave->unusual & UNUSUAL_F32) return operate_in_float_mode(wave, in, opcode, rows, result);
    opcode->lane_functions[wave->gpu->has_avx2](result, rows[0], rows[1], rows[2], scalar64(wave, &in->mask));
}

INLINE const Instruction *dual(Wave *wave, const Instruction *in) {
    _Alignas(32) Row results[2];
    operate(wave, in, in->opcode, in->sources, &results[0]);
    operate(wave, in, in->second.opcode, in->second.sources, &results[1]);
    copy_lanes(wave->v[in->target], results[0], active_lanes(wave));
    copy_lanes(wave->v[in->second.target], results[1], active_lanes(wave));
    count_active_lanes(wave);
    return next(in);
}
HANDLER_BUILDS(static, dual)

void issue_together(Instruction *in, const Instruction *second, bool has_avx2) {
    static Handler *const HANDLERS[] = BOTH_BUILDS(dual);
    in->execute = HANDLERS[has_avx2];
    in->second.opcode = second->opcode;
    in->second.target = second->target;
    memcpy(in->second.sources, second->sources, sizeof second->sources);
    in->rows_read = rows_from(second->target, 1);
    for (const Operand *source = second->sources; source < second->sources + 3; source++)
        if (source->is_vector) in->rows_read |= rows_from(source->index, source->registers);
}
