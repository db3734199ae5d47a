#include "shader/vector_unit.h"

#include "shader/dpp.h"
#include "shader/modifiers.h"
#include "shader/team_vectors.h"

enum { INDEXED_TARGET = 3, INDEXING_SHIFT = 12 };

INLINE void write_result(Wave *wave, unsigned target, const Row *result, unsigned rows, uint64_t lanes) {
    for (unsigned row = 0; row < rows; row++) copy_lanes(wave->v[target + row], result[row], lanes);
}

/* After s_set_gpr_idx_on, M0 holds an index and the operands that it is added to. */
INLINE unsigned indexed(const Wave *wave, unsigned index, unsigned position) {
    bool applies = (wave->unusual & UNUSUAL_INDEXING) && (wave->s[M0] >> (INDEXING_SHIFT + position) & 1);
    return applies ? index + (wave->s[M0] & 0xff) : index;
}

INLINE void copy_source(const Wave *wave, const Instruction *in, unsigned position, Row *rows) {
    const Operand *source = &in->sources[position];
    if (!source->is_vector) return spread_scalar(wave, source, rows);
    unsigned index = indexed(wave, source->index, position) % (2 * FIRST_AGPR);
    for (unsigned row = 0; row < source->registers; row++) copy_row(rows[row], wave->v[index + row]);
}

static void scale_and_clamp(const Wave *wave, const Instruction *in, Row *result) {
    static const double SCALES[] = {1, 2, 4, 0.5};
    Type type = in->opcode->result_type;
    double scale = wave->mode & MODE_IEEE ? 1 : SCALES[in->output_scale];
    for (size_t lane = 0; is_float(type) && lane < LANES; lane++) {
        uint32_t low = result[0][lane];
        double value = type == F64   ? double_from_bits(low | (uint64_t)result[1][lane] << 32)
                       : type == F32 ? float_from_bits(low)
                                     : float_from_half(low);
        value *= scale;
        if (in->clamps && (value == value || (wave->mode & MODE_DX10_CLAMP)))
            value = value > 0 ? MIN(value, 1) : 0;
        uint64_t bits = type == F64   ? bits_of_double(value)
                        : type == F32 ? bits_of_float(value)
                                      : half_from_float(value);
        result[0][lane] = bits;
        result[1][lane] = bits >> 32;
    }
}

INLINE uint64_t compute(const Wave *wave, const Instruction *in, Row *result, Row sources[3][2]) {
    bool is_unusual =
        (wave->unusual & in->sensitive_to & ~UNUSUAL_INDEXING) || (in->opcode->flags & NO_DENORMALS);
    uint64_t carry = is_unusual ? run_in_float_mode(wave, in, result, sources)
                                : run_lane_function(in->lane_function, wave, in, result, sources[0],
                                                    sources[1], sources[2]);
    if (in->clamps || in->output_scale) scale_and_clamp(wave, in, result);
    return carry;
}

/* Everything that an instruction can ask for. */
INLINE const Instruction *general(Wave *wave, const Instruction *in) {
    _Alignas(32) Row sources[3][2], result[2];
    uint64_t lanes = active_lanes(wave);
    if (!in->is_second_half) count_active_lanes(wave);
    for (unsigned i = 0; i < 3 && in->sources[i].registers; i++) {
        copy_source(wave, in, i, sources[i]);
        if (i == 0 && in->has_dpp) lanes = apply_dpp_to(sources[0], in->sources[0].registers, in, lanes);
        modify_source(sources[i], &in->sources[i], in->opcode->source_types[i]);
    }
    uint64_t carry = compute(wave, in, result, sources) & lanes;
    unsigned target = indexed(wave, in->target, INDEXED_TARGET) % (2 * FIRST_AGPR);
    if (in->target_select != DWORD) place_part(result[0], wave->v[target], in);
    write_result(wave, target, result, in->target_registers, lanes);
    write_mask(wave, in, carry);
    if (in->opcode->flags & WRITES_EXEC) set_scalar_pair(wave, EXEC, carry);
    return next(in);
}
HANDLER_BUILDS(static, general)

INLINE void take_element(Row element, const Row *rows, const Operand *source, bool is_high) {
    bool takes_high = (is_high ? source->select_high : source->select) == WORD_1;
    bool negates = source->modifiers & (is_high ? NEGATE_HIGH : NEGATE), is_wide = source->registers == 2;
    const uint32_t *row = rows[is_wide && takes_high];
    unsigned shift = !is_wide && takes_high ? 16 : 0;
    uint32_t flipped = !negates ? 0 : is_wide ? 0x80000000 : 0x8000;
    EACH_LANE(lane) element[lane] = row[lane] >> shift ^ flipped;
}

INLINE const Instruction *packed(Wave *wave, const Instruction *in) {
    _Alignas(32) Row whole[2], elements[2][3][2], result[3];
    count_active_lanes(wave);
    for (unsigned i = 0; i < 3 && in->sources[i].registers; i++) {
        copy_source(wave, in, i, whole);
        take_element(elements[0][i][0], whole, &in->sources[i], false);
        take_element(elements[1][i][0], whole, &in->sources[i], true);
    }
    compute(wave, in, &result[0], elements[0]);
    compute(wave, in, &result[1], elements[1]);
    if (in->target_registers == 1)
        EACH_LANE(lane) result[0][lane] = (result[0][lane] & 0xffff) | result[1][lane] << 16;
    write_result(wave, in->target, result, in->target_registers, active_lanes(wave));
    return next(in);
}
HANDLER_BUILDS(static, packed)

/* Whether the lane function's result goes to the target, or a part of it, as it is. */
static bool has_plain_result(const Instruction *in) {
    return !in->clamps && !in->output_scale && !in->has_dpp &&
           !(in->opcode->flags & (WRITES_EXEC | NO_DENORMALS));
}

static unsigned sensitivity_of(Type type) {
    return type == F32 ? UNUSUAL_F32 : is_float(type) ? UNUSUAL_F16_F64 : 0;
}

void choose_vector_handler(Instruction *in) {
    static Handler *const ONCE[] = BOTH_BUILDS(general), *const TWICE[] = BOTH_BUILDS(packed);
    static TeamHandler *const ON_PAIRS[] = BOTH_BUILDS(packed_in_team);
    const Opcode *opcode = in->opcode;
    if (!opcode->has_lane_function) return;
    in->sensitive_to =
        UNUSUAL_INDEXING | sensitivity_of(opcode->result_type) | sensitivity_of(opcode->source_types[0]);
    bool is_packed = opcode->flags & PACKED;
    in->execute = (is_packed ? TWICE : ONCE)[uses_avx2()];
    if (!has_plain_result(in) || (is_packed && in->target_registers != 2)) return;
    in->run = (is_packed ? ON_PAIRS : opcode->team_handlers)[uses_avx2()];
    for (unsigned i = 0; i < 3; i++) in->staged_sources |= is_staged(&in->sources[i]) << i;
    in->is_plain = !is_packed && in->target_select == DWORD && !is_modified(in->sources) &&
                   !is_modified(in->sources + 1) && !is_modified(in->sources + 2);
}
