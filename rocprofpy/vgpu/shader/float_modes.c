/* The MODE register's rounding, denormal and overflow fields. Only the GPU's own thread changes its
 * environment. */
#include <fenv.h>

#include "shader/team_vectors.h"
#include "shader/vector_unit.h"

enum { KEEPS_INPUTS = 1, KEEPS_RESULTS = 2 };

static unsigned denormal_mode(const Wave *wave, const Instruction *in, Type type) {
    return in->opcode->flags & NO_DENORMALS ? 0 : wave->mode >> (type == F32 ? 4 : 6) & 3;
}

static void flush_denormals(Row *rows, Type type) {
    if (type == F32)
        EACH_LANE(lane) rows[0][lane] &= rows[0][lane] & 0x7f800000 ? UINT32_MAX : 0x80000000;
    if (type == F16)
        EACH_LANE(lane) rows[0][lane] &= rows[0][lane] & 0x7c00 ? UINT32_MAX : 0x8000;
    for (size_t lane = 0; type == F64 && lane < LANES; lane++) {
        if (!(rows[1][lane] & 0x7ff00000)) {
            rows[0][lane] = 0;
            rows[1][lane] &= 0x80000000;
        }
    }
}

static bool is_infinite(const Row *rows, Type type, size_t lane) {
    return type == F32 ? rows[0][lane] << 1 == 0xff000000 : type == F16 && (rows[0][lane] & 0x7fff) == 0x7c00;
}

/* An f16 result stays infinite only if a source was, or it is a pole such as the reciprocal of 0. */
static void limit_overflow(const Opcode *opcode, Row *result, Row sources[3][2]) {
    for (size_t lane = 0; lane < LANES; lane++) {
        bool is_true = opcode->event == EVENT_trans_f16 && !(sources[0][0][lane] & 0x7fff);
        for (unsigned i = 0; i < 3; i++) is_true |= is_infinite(sources[i], opcode->source_types[i], lane);
        result[0][lane] -= is_infinite(result, F16, lane) && !is_true;
    }
}

uint64_t run_in_float_mode(const Wave *wave, const Instruction *in, Row *result, Row sources[3][2]) {
    static const int ROUNDINGS[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    const Opcode *opcode = in->opcode;
    for (unsigned i = 0; i < 3; i++)
        if (!(denormal_mode(wave, in, opcode->source_types[i]) & KEEPS_INPUTS))
            flush_denormals(sources[i], opcode->source_types[i]);

    unsigned rounding =
        is_float(opcode->result_type) ? wave->mode >> (opcode->result_type == F32 ? 0 : 2) & 3 : 0;
    if (rounding) fesetround(ROUNDINGS[rounding]);
    uint64_t carry =
        run_lane_function(in->lane_function, wave, in, result, sources[0], sources[1], sources[2]);
    if (rounding) fesetround(FE_TONEAREST);

    if (!(denormal_mode(wave, in, opcode->result_type) & KEEPS_RESULTS))
        flush_denormals(result, opcode->result_type);
    if ((wave->mode & MODE_LIMIT_OVERFLOW) && opcode->result_type == F16)
        limit_overflow(opcode, result, sources);
    return carry;
}
