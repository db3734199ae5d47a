#include "shader/affine.h"

#include "device/dispatch.h"
#include "shader/isa/fast_paths.h"

INLINE void expand(Team *restrict team, uint64_t registers) {
    const Workgroup *group = team->group;
    unsigned lanes = group->dispatch->lanes, waves = group->wave_count;
    EACH_ACTIVE_LANE(index, registers) {
        Distances distances;
        measure_distances(&distances, team->steps[index]);
        for (unsigned i = 0; i < waves; i++) {
            uint32_t first = team->first[index] + distance_of_wave(&distances, group->waves[i], lanes),
                     *row = group->waves[i]->v[index];
            EACH_BIT(lane) row[lane] = first + distances.of_lane[lane];
            if (lanes == LANES)
                EACH_BIT(lane) row[32 + lane] = first + distances.of_lane[32 + lane];
        }
    }
}
TWO_BUILDS(static, void, expand, (Team * team, uint64_t registers), (team, registers))

void expand_affine(Team *team, uint64_t registers) {
    BEST_BUILD(expand, team, registers & team->unexpanded);
    team->unexpanded &= ~registers;
}

/* The outermost axis is rounded up to a power of two. What holds for those work-items holds for the real
 * ones. */
bool make_ids_affine(Team *team, const uint32_t shape[3]) {
    uint32_t *step = memset(team->steps[0], 0, sizeof team->steps[0]), reach = 0, items = 1;
    for (unsigned axis = 0; axis < 3; axis++) {
        if (shape[axis] > 1 && (items & (items - 1))) return false;
        for (uint32_t bit = 1; bit < shape[axis]; bit *= 2) reach += *step++ = bit << 10 * axis;
        items *= shape[axis];
    }
    team->first[0] = 0;
    team->reach[0] = reach;
    return true;
}

static bool can_be_affine(unsigned first, unsigned count) {
    return !count || first + count <= AFFINE_REGISTERS;
}

/* Lane functions and transfers use just their operands. Any other vector instruction might use any register.
 */
static bool uses_only_its_operands(const Instruction *in) {
    switch (in->event) {
    case EVENT_internal ... EVENT_message:
    case EVENT_flat_read ... EVENT_buffer_control: return true;
    default: return in->opcode->has_lane_function || in->run || in->target_is_scalar;
    }
}

void plan_affine_use(Instruction *in) {
    bool is_eligible =
        in->is_plain && (in->target_is_scalar || can_be_affine(in->target, in->target_registers));
    for (Operand *source = in->sources; source < in->sources + 3; source++) {
        bool is_register = source->is_vector && source->registers;
        source->affine_index =
            is_register && source->index < AFFINE_REGISTERS ? source->index : NO_AFFINE_REGISTER;
        if (!is_register) continue;
        in->rows_read |= rows_from(source->index, source->registers);
        is_eligible &= can_be_affine(source->index, source->registers);
    }
    in->rows_written |= in->target_is_scalar ? 0 : rows_from(in->target, in->target_registers);
    if (!uses_only_its_operands(in)) in->rows_read = in->rows_written = UINT64_MAX;
    if (!in->is_plain) in->rows_read |= in->rows_written;

    in->slow_path = in->run ?: wave_by_wave;
    in->run =
        (is_eligible && in->opcode->has_lane_function ? find_fast_path(in->opcode) : NULL) ?: in->slow_path;
}
