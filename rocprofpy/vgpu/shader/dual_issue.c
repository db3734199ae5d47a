/* A Radeon's dual instruction: two operations, which both read their sources before either writes. */
#include "shader/dual_issue.h"

#include "shader/affine.h"
#include "shader/team_vectors.h"
#include "shader/vector_unit.h"

static void operate(const Wave *wave, const Instruction *in, const Opcode *opcode, const Operand sources[3],
                    Row *result) {
    Row copies[3][2];
    for (unsigned i = 0; i < 3; i++) {
        if (sources[i].is_vector) copy_row(copies[i][0], wave->v[sources[i].index]);
        else fill_row(copies[i][0], scalar32(wave, &sources[i]));
    }
    Instruction part = {.opcode = opcode,
                        .lane_function = opcode->lane_functions[wave->gpu->has_avx2],
                        .lanes = in->lanes,
                        .mask = in->mask};
    run_in_float_mode(wave, &part, result, copies);
}

/* Teams have a quicker way, for the usual float mode. */
HANDLER(dual) {
    Row results[2];
    operate(wave, in, in->opcode, in->sources, &results[0]);
    operate(wave, in, in->second.opcode, in->second.sources, &results[1]);
    copy_lanes(wave->v[in->target], results[0], active_lanes(wave));
    copy_lanes(wave->v[in->second.target], results[1], active_lanes(wave));
    count_active_lanes(wave);
    return next(in);
}

void issue_together(Instruction *in, const Instruction *second, bool has_avx2) {
    in->execute = dual;
    in->run = has_avx2 ? dual_in_team_avx2 : dual_in_team_baseline;
    in->second.opcode = second->opcode;
    in->second.target = second->target;
    memcpy(in->second.sources, second->sources, sizeof second->sources);
    in->rows_written = rows_from(second->target, 1);
    for (const Operand *source = second->sources; source < second->sources + 3; source++)
        if (source->is_vector) in->rows_read |= rows_from(source->index, source->registers);
}
