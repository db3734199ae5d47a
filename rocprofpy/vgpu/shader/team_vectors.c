#include "shader/team_vectors.h"

#include <stddef.h>

#include "shader/affine.h"
#include "shader/modifiers.h"
#include "shader/vector_unit.h"

enum { RESULT = 3 };

INLINE RowPlace in_registers(unsigned index) {
    return (RowPlace){UINTPTR_MAX, offsetof(Wave, v) + index * sizeof(Row)};
}

INLINE RowPlace in_spare_rows(unsigned operation, unsigned position) {
    return (RowPlace){UINTPTR_MAX, offsetof(Wave, spare) + (operation * 4 + position) * 2 * sizeof(Row)};
}

INLINE void modify_for_team(const Team *team, const Operand *source, Type type, RowPlace place) {
    EACH_WAVE(wave, team) {
        Row *rows = rows_at(wave, place);
        if (!source->is_vector) spread_scalar(wave, source, rows);
        for (unsigned row = 0; source->is_vector && row < source->registers; row++)
            copy_row(rows[row], wave->v[source->index + row]);
        modify_source(rows, source, type);
    }
}
TWO_BUILDS(__attribute__((noinline)) static, void, modify_for_team,
           (const Team *team, const Operand *source, Type type, RowPlace place), (team, source, type, place))

INLINE RowPlace stage_source(const Team *team, const Operand *source, Type type, RowPlace spare) {
    if (__builtin_expect(is_modified(source), 0)) {
        BEST_BUILD(modify_for_team, team, source, type, spare);
    } else if (is_common(team, source)) {
        spare = for_all_waves(rows_at(team->waves[0], spare));
        spread_scalar(team->waves[0], source, (Row *)spare.offset);
    } else {
        EACH_WAVE(wave, team) spread_scalar(wave, source, rows_at(wave, spare));
    }
    return spare;
}

INLINE void place_operands(const Team *restrict team, const Instruction *restrict in, LaneWork *restrict work,
                           unsigned operation, const Operand sources[3], unsigned staged) {
    work->waves = team->waves;
    work->size = team->size;
    work->halves = team->busy_halves;
    work->carry_in = &in->mask;
#pragma GCC unroll 3
    for (unsigned i = 0; i < 3; i++)
        work->sources[i] = staged >> i & 1 ? stage_source(team, &sources[i], in->opcode->source_types[i],
                                                          in_spare_rows(operation, i))
                                           : in_registers(sources[i].index);
}

INLINE void keep_results(const Team *team, RowPlace results, unsigned target, unsigned rows) {
    for (unsigned row = 0; row < rows; row++)
        EACH_WAVE(wave, team)
            copy_lanes(wave->v[target + row], rows_at(wave, results)[row], active_lanes(wave));
}

INLINE bool begin_vector(Team *restrict team, const Instruction *restrict in, LaneWork *restrict work) {
    if (__builtin_expect(team->unusual & in->sensitive_to, 0)) return false;
    settle_affine(team, in);
    count_team_lanes(team, in);
    place_operands(team, in, work, 0, in->sources, in->staged_sources);
    work->result = writes_in_place(team, in) ? in_registers(in->target) : in_spare_rows(0, RESULT);
    return true;
}
TWO_BUILDS(, bool, begin_vector, (Team * team, const Instruction *in, LaneWork *work), (team, in, work))

INLINE const Instruction *end_vector(Team *restrict team, const Instruction *restrict in,
                                     const LaneWork *work) {
    if (in->target_select != DWORD)
        EACH_WAVE(wave, team) place_part(*rows_at(wave, work->result), wave->v[in->target], in);
    if (!writes_in_place(team, in)) keep_results(team, work->result, in->target, in->target_registers);
    if (in->mask_target == DISCARDED) return next(in);
    const uint64_t *carry = work->carry_out;
    EACH_WAVE(wave, team) write_mask(wave, in, *carry++ & active_lanes(wave));
    if (in->mask_target == EXEC) survey(team);
    return next(in);
}
TWO_BUILDS(, const Instruction *, end_vector, (Team * team, const Instruction *in, const LaneWork *work),
           (team, in, work))

INLINE Operand element_of(const Operand *pair, bool is_high) {
    unsigned word = (is_high ? pair->select_high : pair->select) == WORD_1;
    return (Operand){.constant = pair->constant >> 32 * word,
                     .index = pair->index + word,
                     .is_vector = pair->is_vector,
                     .registers = pair->registers / 2,
                     .select = DWORD,
                     .modifiers = pair->modifiers & (is_high ? NEGATE_HIGH : NEGATE) ? NEGATE : 0};
}

/* Both elements read their sources before either is written. */
INLINE const Instruction *packed_in_team(Team *restrict team, const Instruction *restrict in) {
    if (__builtin_expect(team->unusual & in->sensitive_to, 0)) return wave_by_wave(team, in);
    settle_affine(team, in);
    count_team_lanes(team, in);
    Operand low[3], high[3];
    unsigned staged = 0;
    bool holds_low = !team->is_full;
    for (unsigned i = 0; i < 3; i++) {
        low[i] = element_of(&in->sources[i], false);
        high[i] = element_of(&in->sources[i], true);
        staged |= is_staged(&low[i]) << i | is_staged(&high[i]) << (i + 3);
        holds_low |= high[i].is_vector && high[i].registers && high[i].index == in->target;
    }
    LaneWork work;
    place_operands(team, in, &work, 0, low, staged);
    work.result = holds_low ? in_spare_rows(0, RESULT) : in_registers(in->target);
    in->lane_function(&work);
    place_operands(team, in, &work, 1, high, staged >> 3);
    work.result = team->is_full ? in_registers(in->target + 1) : in_spare_rows(1, RESULT);
    in->lane_function(&work);
    if (holds_low) keep_results(team, in_spare_rows(0, RESULT), in->target, 1);
    if (!team->is_full) keep_results(team, work.result, in->target + 1, 1);
    return next(in);
}
TEAM_HANDLER_BUILDS(, packed_in_team)
