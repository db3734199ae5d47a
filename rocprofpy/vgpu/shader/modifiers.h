/* What an instruction can do to a source before it uses it, and to a result. */
#pragma once

#include "shader/instruction.h"
#include "shader/numbers.h"

INLINE bool is_modified(const Operand *source) {
    return source->registers && (source->select != DWORD || source->modifiers);
}

/* Whether a lane function cannot read it straight from the registers. */
INLINE bool is_staged(const Operand *source) { return !source->is_vector || is_modified(source); }

INLINE void spread_scalar(const Wave *wave, const Operand *source, Row *rows) {
    fill_row(rows[0], scalar32(wave, source));
    if (source->registers == 2) fill_row(rows[1], scalar64(wave, source) >> 32);
}

INLINE unsigned width_of(Select select) { return select < WORD_0 ? 8 : 16; }

INLINE unsigned position_of(Select select) { return select < WORD_0 ? select * 8 : (select - WORD_0) * 16; }

INLINE void select_part(Row row, Select select, bool sign_extends) {
    unsigned right = 32 - width_of(select), left = right - position_of(select);
    if (sign_extends)
        EACH_LANE(lane) row[lane] = (int32_t)(row[lane] << left) >> right;
    else
        EACH_LANE(lane) row[lane] = row[lane] << left >> right;
}

INLINE void arrange_pair(Row row, const Operand *source) {
    unsigned low = source->select == WORD_1 ? 16 : 0, high = source->select_high == WORD_1 ? 16 : 0;
    uint32_t flipped =
        (source->modifiers & NEGATE ? 0x8000 : 0) | (source->modifiers & NEGATE_HIGH ? 1u << 31 : 0);
    EACH_LANE(lane) row[lane] = ((row[lane] >> low & 0xffff) | row[lane] >> high << 16) ^ flipped;
}

INLINE void modify_source(Row *rows, const Operand *source, Type type) {
    if (type == PAIR) return arrange_pair(rows[0], source);
    if (source->select != DWORD) select_part(rows[0], source->select, source->modifiers & SIGN_EXTEND);
    if (source->modifiers & FROM_HALF)
        EACH_LANE(lane) rows[0][lane] = bits_of_float(float_from_half(rows[0][lane]));
    if (source->modifiers & (NEGATE | ABSOLUTE)) {
        uint32_t *top = rows[registers_of(type) - 1], sign = is_16_bit(type) ? 0x8000 : 0x80000000;
        uint32_t kept = source->modifiers & ABSOLUTE ? ~sign : UINT32_MAX;
        uint32_t flipped = source->modifiers & NEGATE ? sign : 0;
        EACH_LANE(lane) top[lane] = (top[lane] & kept) ^ flipped;
    }
}

INLINE void place_part(Row result, const Row previous, const Instruction *in) {
    unsigned width = width_of(in->target_select), position = position_of(in->target_select);
    uint32_t kept = in->target_padding == PRESERVE_REST ? ~(((1u << width) - 1) << position) : 0;
    select_part(result, width == 8 ? BYTE_0 : WORD_0, in->target_padding == PAD_WITH_SIGN);
    EACH_LANE(lane) result[lane] = result[lane] << position | (previous[lane] & kept);
}
