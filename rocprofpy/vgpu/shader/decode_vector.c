/* The vector ALU encodings: VOP1, VOP2 and VOPC with SDWA or DPP, VOP3, VOP3P and the matrix ones. */
#include "shader/decode.h"
#include "shader/isa/matrix.h"
#include "shader/vector_unit.h"

enum { SDWA_CODE = 249, DPP_CODE = 250, VOPC_NUMBER = 0x3e, VOP1_NUMBER = 0x3f };

static bool is_comparison(const Opcode *opcode) { return (opcode->code & CODE_FIELD) < VOP2(0); }

/* On an integer result the clamp bit means saturation, which has table entries of its own. */
static const Opcode *choose_vector_opcode(Decoder *decoder, unsigned code, bool clamps) {
    const Opcode *opcode = choose_opcode(decoder, code);
    if (!opcode || !clamps || is_comparison(opcode)) return opcode;
    decoder->in->clamps = is_float(opcode->result_type);
    return decoder->in->clamps ? opcode : choose_opcode(decoder, code | SATURATES);
}

static bool is_packed_f32(const Opcode *opcode) {
    return (opcode->code & PACKED) && !is_16_bit(opcode->result_type);
}

static void set_target(Decoder *decoder, unsigned index) {
    Instruction *in = decoder->in;
    uint32_t flags = in->opcode->code;
    in->target = index + (flags & TO_AGPR ? FIRST_AGPR : 0);
    in->target_registers = is_packed_f32(in->opcode) ? 2 : registers_of(in->opcode->result_type);
    in->target_is_scalar = flags & TO_SCALAR;
    decoder->failed |= in->target_is_scalar && index >= ARCHITECTED_SCALARS;
    in->target_select = flags & TO_HIGH_HALF ? WORD_1 : flags & KEEPS_HALF ? WORD_0 : DWORD;
    in->target_padding = PRESERVE_REST;
    if (flags & ACCUMULATES) in->sources[2] = vector_registers(index, in->target_registers);
}

static void set_source(Decoder *decoder, unsigned position, unsigned code) {
    const Opcode *opcode = decoder->in->opcode;
    Type type = opcode->source_types[position];
    Operand *source = &decoder->in->sources[position];
    *source = decode_operand(decoder, code, type);
    if (type != NONE && is_packed_f32(opcode)) source->registers = 2;
    if (type != NONE && source->is_vector && (opcode->code & FROM_AGPR)) source->index += FIRST_AGPR;
}

static void set_mask_target(Decoder *decoder, unsigned index) {
    if (decoder->in->opcode->code & CARRY_OUT)
        decoder->in->mask_target = scalar_registers(decoder, index, 2).index;
}

static void set_modifiers(Operand *source, bool negate, bool absolute) {
    source->modifiers |= (negate ? NEGATE : 0) | (absolute ? ABSOLUTE : 0);
}

static void apply_sdwa(Decoder *decoder) {
    Instruction *in = decoder->in;
    for (unsigned position = 0, first = 48; position < 2; position++, first += 8) {
        Operand *source = &in->sources[position];
        source->select = field(decoder, first + 2, first);
        source->modifiers = flag(decoder, first + 3) ? SIGN_EXTEND : 0;
        set_modifiers(source, flag(decoder, first + 4), flag(decoder, first + 5));
        decoder->failed |= source->registers && source->select > DWORD;
    }
    if (is_comparison(in->opcode))
        return set_mask_target(decoder, flag(decoder, 47) ? field(decoder, 46, 40) : VCC);
    in->target_select = field(decoder, 42, 40);
    in->target_padding = field(decoder, 44, 43);
    in->output_scale = field(decoder, 47, 46);
    decoder->failed |= in->target_select > DWORD || in->target_padding > PRESERVE_REST;
}

static void apply_dpp(Decoder *decoder) {
    Instruction *in = decoder->in;
    in->has_dpp = true;
    in->dpp_control = field(decoder, 48, 40);
    in->dpp_zeroes = flag(decoder, 51);
    in->dpp_banks = field(decoder, 59, 56);
    in->dpp_rows = field(decoder, 63, 60);
    set_modifiers(&in->sources[0], flag(decoder, 52), flag(decoder, 53));
    set_modifiers(&in->sources[1], flag(decoder, 54), flag(decoder, 55));
    decoder->failed |= dpp_source_lane(in->dpp_control, 0) == UNKNOWN_DPP_CONTROL;
}

static void set_short_sources(Decoder *decoder, unsigned first, unsigned second) {
    uint32_t flags = decoder->in->opcode->code;
    set_source(decoder, 0, first);
    set_source(decoder, 1, flags & LITERAL_B ? LITERAL : second);
    if (flags & (LITERAL_B | LITERAL_C)) set_source(decoder, 2, flags & LITERAL_B ? second : LITERAL);
    if (flags & CARRY_IN) decoder->in->mask = scalar_registers(decoder, VCC, 2);
}

void decode_vop2(Decoder *decoder) {
    unsigned number = field(decoder, 30, 25), first = field(decoder, 8, 0);
    unsigned second = FIRST_VGPR_CODE + field(decoder, 16, 9);
    unsigned code = number == VOPC_NUMBER   ? VOPC(field(decoder, 24, 17))
                    : number == VOP1_NUMBER ? VOP1(field(decoder, 15, 9))
                                            : VOP2(number);
    bool has_sdwa = first == SDWA_CODE, has_dpp = first == DPP_CODE;
    decoder->failed |= number == VOP1_NUMBER && flag(decoder, 16);
    const Opcode *opcode = choose_vector_opcode(decoder, code, has_sdwa && flag(decoder, 45));
    if (!opcode) return;
    if (has_sdwa || has_dpp) {
        decoder->in->words = 2;
        decoder->allows_literal = false;
        decoder->failed |= !opcode->has_lane_function;
        first = field(decoder, 39, 32) + (has_sdwa && flag(decoder, 55) ? 0 : FIRST_VGPR_CODE);
        second -= has_sdwa && flag(decoder, 63) ? FIRST_VGPR_CODE : 0;
    }
    set_short_sources(decoder, first, second);
    set_target(decoder, field(decoder, 24, 17));
    set_mask_target(decoder, VCC);
    for (unsigned i = 0; i < 3; i++) decoder->in->sources[i].select_high = WORD_1;
    if (has_sdwa) apply_sdwa(decoder);
    if (has_dpp) apply_dpp(decoder);
    choose_vector_handler(decoder->in, decoder->has_avx2);
}

static unsigned source_code(const Decoder *decoder, unsigned position) {
    return field(decoder, 40 + position * 9, 32 + position * 9);
}

static void decode_matrix(Decoder *decoder) {
    Instruction *in = decoder->in;
    const Opcode *opcode = in->opcode;
    for (unsigned i = 0; i < 3; i++) {
        Operand *source = &in->sources[i];
        *source = decode_operand(decoder, source_code(decoder, i), i < 2 ? U32 : opcode->result_type);
        source->registers = i < 2 ? matrix_input_registers(&opcode->matrix) : matrix_result_registers(opcode);
        source->index += source->is_vector && flag(decoder, i < 2 ? 59 + i : 15) ? FIRST_AGPR : 0;
        decoder->failed |= i < 2 && !source->is_vector;
    }
    in->target = field(decoder, 7, 0) + (flag(decoder, 15) ? FIRST_AGPR : 0);
    in->target_registers = matrix_result_registers(opcode);
    in->broadcast_size = field(decoder, 10, 8);
    in->broadcast_block = field(decoder, 14, 11);
    in->lane_pattern = field(decoder, 63, 61);
}

static void decode_packed(Decoder *decoder) {
    Instruction *in = decoder->in;
    bool is_mixed = in->opcode->code & MIXED;
    for (unsigned i = 0; i < 3; i++) {
        bool high_bit = flag(decoder, i < 2 ? 59 + i : 14);
        Operand *source = &in->sources[i];
        set_source(decoder, i, source_code(decoder, i));
        set_modifiers(source, flag(decoder, 61 + i), is_mixed && flag(decoder, 8 + i));
        if (is_mixed && high_bit) {
            source->constant = decode_operand(decoder, source_code(decoder, i), F16).constant;
            source->modifiers |= FROM_HALF;
        }
        if (is_mixed ? high_bit : (in->opcode->code & PACKED) || in->opcode->source_types[i] == PAIR) {
            source->select = flag(decoder, 11 + i) ? WORD_1 : WORD_0;
            source->select_high = high_bit ? WORD_1 : WORD_0;
            source->modifiers |= !is_mixed && flag(decoder, 8 + i) ? NEGATE_HIGH : 0;
        }
    }
    set_target(decoder, field(decoder, 7, 0));
}

static void decode_long(Decoder *decoder) {
    Instruction *in = decoder->in;
    const Opcode *opcode = in->opcode;
    /* Instructions with a carry-out keep its register where others have abs and op_sel. */
    bool has_carry_field = (opcode->code & CARRY_OUT) && !is_comparison(opcode);
    unsigned absolute = has_carry_field ? 0 : field(decoder, 10, 8);
    unsigned op_sel = has_carry_field ? 0 : field(decoder, 14, 11);
    for (unsigned i = 0; i < 3; i++) set_source(decoder, i, source_code(decoder, i));
    set_target(decoder, field(decoder, 7, 0));
    for (unsigned i = 0; i < 3; i++) {
        set_modifiers(&in->sources[i], flag(decoder, 61 + i), absolute >> i & 1);
        in->sources[i].select_high = WORD_1;
        if (is_16_bit(opcode->source_types[i]) && (op_sel >> i & 1)) in->sources[i].select = WORD_1;
    }
    if ((opcode->code & KEEPS_HALF) && (op_sel & 8)) in->target_select = WORD_1;
    if (opcode->code & TO_BYTE) in->target_select = BYTE_0 + (op_sel >> 2);
    in->output_scale = field(decoder, 60, 59);
    set_mask_target(decoder, has_carry_field ? field(decoder, 14, 8) : field(decoder, 7, 0));
    if (opcode->code & CARRY_IN)
        in->mask =
            decode_operand(decoder, opcode->source_types[2] == NONE ? source_code(decoder, 2) : VCC, U64);
    decoder->failed |= in->mask.is_vector || (opcode->code & (LITERAL_B | LITERAL_C));
}

void decode_vop3(Decoder *decoder) {
    unsigned code = field(decoder, 25, 16);
    const Opcode *opcode = choose_opcode(decoder, code);
    if (opcode && opcode->event >= EVENT_mfma_i8 && opcode->event <= EVENT_mfma_f64)
        return decode_matrix(decoder);
    if (!choose_vector_opcode(decoder, code, flag(decoder, 15))) return;
    if (code >= VOP3P(0)) decode_packed(decoder);
    else decode_long(decoder);
    choose_vector_handler(decoder->in, decoder->has_avx2);
}
