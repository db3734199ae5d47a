/* The vector ALU encodings: VOP1, VOP2 and VOPC with SDWA or DPP, VOP3, VOP3P, the dual and the matrix ones.
 */
#include "shader/decode.h"
#include "shader/dpp.h"
#include "shader/dual_issue.h"
#include "shader/isa/block_matrices.h"
#include "shader/isa/matrix.h"
#include "shader/isa/wmma.h"
#include "shader/scalar_floats.h"
#include "shader/vector_unit.h"

/* In place of the first source: another word follows, which has it. */
enum { DPP8_CODE = 233, DPP8_OF_INACTIVE_CODE = 234, SDWA_CODE = 249, DPP_CODE = 250 };

static bool is_comparison(const Decoder *decoder) { return decoder->encoding == VOPC; }

/* On an integer result the clamp bit means saturation, which has table entries of its own. */
static const Opcode *choose_vector_opcode(Decoder *decoder, bool clamps) {
    /* A Radeon's v_cmpx is the plain comparison, with EXEC as its only target. */
    enum { TO_EXEC = 0x80 };
    if (is_radeon(decoder) && is_comparison(decoder) && (decoder->number & TO_EXEC)) {
        decoder->number -= TO_EXEC;
        decoder->in->mask_target = EXEC;
    }
    const Opcode *opcode = choose_opcode(decoder);
    if (!opcode || !clamps || is_comparison(decoder)) return opcode;
    decoder->in->clamps = is_float(opcode->result_type);
    return decoder->in->clamps ? opcode : choose_saturating_opcode(decoder);
}

/* Whether a value of this type takes half a register of the instruction's choice. */
static bool is_half(const Decoder *decoder, Type type) {
    return is_radeon(decoder) && is_16_bit(type) && !(decoder->in->opcode->flags & (PACKED | TO_SCALAR));
}

static bool is_packed_f32(const Opcode *opcode) {
    return (opcode->flags & PACKED) && !is_16_bit(opcode->result_type);
}

static void set_target(Decoder *decoder, unsigned index) {
    Instruction *in = decoder->in;
    uint32_t flags = in->opcode->flags;
    in->target = index + (flags & TO_AGPR ? FIRST_AGPR : 0);
    in->target_registers = is_packed_f32(in->opcode) ? 2 : registers_of(in->opcode->result_type);
    in->target_is_scalar = flags & TO_SCALAR;
    if (in->target_is_scalar) in->target = scalar_target(decoder, index, 1);
    bool keeps_half = (flags & KEEPS_HALF) || is_half(decoder, in->opcode->result_type);
    in->target_select = flags & TO_HIGH_HALF ? WORD_1 : keeps_half ? WORD_0 : DWORD;
    in->target_padding = PRESERVE_REST;
    if (flags & ACCUMULATES) in->sources[2] = vector_registers(index, in->target_registers);
}

static void set_source(Decoder *decoder, unsigned position, unsigned code) {
    const Opcode *opcode = decoder->in->opcode;
    Type type = opcode->source_types[position];
    Operand *source = &decoder->in->sources[position];
    *source = decode_operand(decoder, code, type);
    if (type != NONE && is_packed_f32(opcode)) source->registers = 2;
    if (type != NONE && source->is_vector && (opcode->flags & FROM_AGPR)) source->index += FIRST_AGPR;
}

static void set_mask_target(Decoder *decoder, unsigned code) {
    Instruction *in = decoder->in;
    if (!(in->opcode->flags & CARRY_OUT) || in->mask_target == EXEC) return;
    in->mask_target = scalar_target(decoder, code, in->lanes / 32);
    decoder->failed |= in->mask_target == EXEC + 1;
}

static void set_mask(Decoder *decoder, unsigned code) {
    Instruction *in = decoder->in;
    if (in->opcode->flags & CARRY_IN)
        in->mask = decode_operand(decoder, code, in->lanes == LANES ? U64 : U32);
    decoder->failed |= in->mask.is_vector;
}

static void set_modifiers(Operand *source, bool negate, bool absolute) {
    source->modifiers |= (negate ? NEGATE : 0) | (absolute ? ABSOLUTE : 0);
}

/* Outside VOP3P, the manuals do not say which halves of a dot product's pair they would change. */
static void refuse_modified_pairs(Decoder *decoder) {
    const Instruction *in = decoder->in;
    for (unsigned i = 0; i < 2; i++)
        decoder->failed |=
            in->opcode->has_lane_function && in->opcode->source_types[i] == PAIR && in->sources[i].modifiers;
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
    if (is_comparison(decoder))
        return set_mask_target(decoder, flag(decoder, 47) ? field(decoder, 46, 40) : VCC);
    in->target_select = field(decoder, 42, 40);
    in->target_padding = field(decoder, 44, 43);
    in->output_scale = field(decoder, 47, 46);
    decoder->failed |= in->target_select > DWORD || in->target_padding > PRESERVE_REST;
}

static bool is_dpp(const Decoder *decoder, unsigned code) {
    return code == DPP_CODE || (is_radeon(decoder) && (code == DPP8_CODE || code == DPP8_OF_INACTIVE_CODE));
}

/* Takes the word after the instruction, for SDWA or DPP, and returns its first bit's number. */
static unsigned take_extra_word(Decoder *decoder) {
    decoder->allows_literal = false;
    decoder->failed |= !decoder->in->opcode->has_lane_function;
    return 32 * decoder->in->words++;
}

/* Returns the code of the first source. */
static unsigned take_dpp(Decoder *decoder, unsigned code) {
    Instruction *in = decoder->in;
    unsigned first = take_extra_word(decoder);
    bool is_dpp8 = code != DPP_CODE;
    in->has_dpp = true;
    in->dpp_control =
        is_dpp8 ? DPP8 | field(decoder, first + 31, first + 8) : field(decoder, first + 16, first + 8);
    in->dpp_reads_inactive =
        is_dpp8 ? code == DPP8_OF_INACTIVE_CODE : is_radeon(decoder) && flag(decoder, first + 18);
    in->dpp_zeroes = is_dpp8 || flag(decoder, first + 19);
    in->dpp_banks = is_dpp8 ? 0xf : field(decoder, first + 27, first + 24);
    in->dpp_rows = is_dpp8 ? 0xf : field(decoder, first + 31, first + 28);
    decoder->failed |= !is_dpp_control(in->dpp_control, is_radeon(decoder)) || (in->opcode->flags & PACKED);
    return FIRST_VGPR_CODE + field(decoder, first + 7, first);
}

void set_short_sources(Decoder *decoder, unsigned first, unsigned second) {
    uint32_t flags = decoder->in->opcode->flags;
    set_source(decoder, 0, first);
    set_source(decoder, 1, flags & LITERAL_B ? LITERAL : second);
    if (flags & (LITERAL_B | LITERAL_C)) set_source(decoder, 2, flags & LITERAL_B ? second : LITERAL);
    set_mask(decoder, VCC);
}

/* In a Radeon's short encodings, the top bit of a 16-bit operand's register picks the high half. */
static void choose_halves(Decoder *decoder) {
    enum { HIGH = 0x80 };
    Instruction *in = decoder->in;
    for (unsigned i = 0; i < 3; i++) {
        Operand *source = &in->sources[i];
        if (!is_half(decoder, in->opcode->source_types[i]) || !source->is_vector || source->index < HIGH)
            continue;
        source->index -= HIGH;
        source->select = WORD_1;
    }
    if (!is_half(decoder, in->opcode->result_type) || in->target < HIGH) return;
    in->target -= HIGH;
    in->target_select = WORD_1;
}

void decode_vop2(Decoder *decoder) {
    Instruction *in = decoder->in;
    unsigned code = field(decoder, 8, 0), first = code, second = FIRST_VGPR_CODE + field(decoder, 16, 9);
    bool has_sdwa = code == SDWA_CODE && !is_radeon(decoder);
    if (!choose_vector_opcode(decoder, has_sdwa && flag(decoder, 45))) return;
    if (is_dpp(decoder, code)) first = take_dpp(decoder, code);
    if (has_sdwa) {
        take_extra_word(decoder);
        first = field(decoder, 39, 32) + (flag(decoder, 55) ? 0 : FIRST_VGPR_CODE);
        second -= flag(decoder, 63) ? FIRST_VGPR_CODE : 0;
    }
    set_short_sources(decoder, first, second);
    set_target(decoder, field(decoder, 24, 17));
    set_mask_target(decoder, VCC);
    choose_halves(decoder);
    for (unsigned i = 0; i < 3; i++) in->sources[i].select_high = WORD_1;
    /* There an inline constant serves both elements. */
    if (is_radeon(decoder) && (in->opcode->flags & PACKED) && code > ARCHITECTED_SCALARS && code < LITERAL)
        in->sources[0].select_high = WORD_0;
    if (has_sdwa) apply_sdwa(decoder);
    for (unsigned i = 0; code == DPP_CODE && i < 2; i++)
        set_modifiers(&in->sources[i], flag(decoder, 52 + 2 * i), flag(decoder, 53 + 2 * i));
    refuse_modified_pairs(decoder);
    choose_vector_handler(in);
}

unsigned second_dual_number(const Decoder *decoder) { return field(decoder, 21, 17); }

static bool decode_dual_part(Decoder *decoder, unsigned first_bit, unsigned target) {
    if (!choose_opcode(decoder)) return false;
    decoder->in->sources[2] = vector_registers(0, 0);
    set_short_sources(decoder, field(decoder, first_bit + 8, first_bit),
                      FIRST_VGPR_CODE + field(decoder, first_bit + 16, first_bit + 9));
    set_target(decoder, target);
    return true;
}

/* One target is an even register and the other an odd one. */
void decode_dual(Decoder *decoder) {
    Instruction *in = decoder->in;
    unsigned first_number = decoder->number, target = field(decoder, 63, 56);
    decoder->number = second_dual_number(decoder);
    if (!decode_dual_part(decoder, 32, field(decoder, 55, 49) << 1 | !(target & 1))) return;
    Instruction second = *in;
    decoder->number = first_number;
    decoder->failed |= in->lanes == LANES;
    if (decode_dual_part(decoder, 0, target)) issue_together(in, &second);
}

static unsigned source_code(const Decoder *decoder, unsigned position) {
    return field(decoder, 40 + position * 9, 32 + position * 9);
}

/* The fields are VOP3P's. For integers the neg bits say which inputs are signed. */
static void decode_wmma(Decoder *decoder) {
    Instruction *in = decoder->in;
    const Opcode *opcode = in->opcode;
    in->target = field(decoder, 7, 0);
    in->target_registers = wmma_result_registers(opcode, decoder->generation, in->lanes);
    in->target_select = flag(decoder, 13) ? WORD_1 : WORD_0;
    in->clamps = flag(decoder, 15);
    for (unsigned i = 0; i < 3; i++) {
        Operand *source = &in->sources[i];
        *source = decode_operand(decoder, source_code(decoder, i), i < 2 ? U32 : opcode->result_type);
        source->registers =
            i < 2 ? wmma_input_registers(opcode, decoder->generation, in->lanes) : in->target_registers;
        source->modifiers = (flag(decoder, 61 + i) ? NEGATE : 0) | (flag(decoder, 8 + i) ? NEGATE_HIGH : 0);
        decoder->failed |= i < 2 && !source->is_vector;
    }
}

/* `prefix` has the scales, if there are any. */
static void decode_matrix(Decoder *decoder, Decoder *prefix) {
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
    if (opcode->matrix.a_format == IN_BLOCKS) decode_block_matrix(decoder, prefix);
}

static void decode_scaled_matrix(Decoder *prefix) {
    Decoder product = *prefix;
    product.words += 2;
    prefix->in->words += 2;
    if (choose_opcode(&product)) decode_matrix(&product, prefix);
    prefix->failed |= product.failed;
}

static void decode_packed(Decoder *decoder, const unsigned codes[3]) {
    Instruction *in = decoder->in;
    uint32_t flags = in->opcode->flags;
    bool is_mixed = flags & MIXED;
    for (unsigned i = 0; i < 3; i++) {
        bool high_bit = flag(decoder, i < 2 ? 59 + i : 14);
        Operand *source = &in->sources[i];
        set_source(decoder, i, codes[i]);
        set_modifiers(source, flag(decoder, 61 + i) && !(flags & NEG_MEANS_SIGNED),
                      is_mixed && flag(decoder, 8 + i));
        if (is_mixed && high_bit) {
            source->constant = decode_operand(decoder, codes[i], F16).constant;
            source->modifiers |= FROM_HALF;
        }
        if (is_mixed ? high_bit : (flags & PACKED) || in->opcode->source_types[i] == PAIR) {
            source->select = flag(decoder, 11 + i) ? WORD_1 : WORD_0;
            source->select_high = high_bit ? WORD_1 : WORD_0;
            source->modifiers |= !is_mixed && flag(decoder, 8 + i) ? NEGATE_HIGH : 0;
        }
    }
    if (flags & NEG_MEANS_SIGNED) in->mask = constant(field(decoder, 62, 61));
    set_target(decoder, field(decoder, 7, 0));
}

static void decode_long(Decoder *decoder, const unsigned codes[3]) {
    Instruction *in = decoder->in;
    const Opcode *opcode = in->opcode;
    /* Instructions with a carry-out keep its register where others have abs and op_sel. */
    bool has_carry_field = (opcode->flags & CARRY_OUT) && !is_comparison(decoder);
    unsigned absolute = has_carry_field ? 0 : field(decoder, 10, 8);
    unsigned op_sel = in->immediate = has_carry_field ? 0 : field(decoder, 14, 11);
    for (unsigned i = 0; i < 3; i++) set_source(decoder, i, codes[i]);
    set_target(decoder, field(decoder, 7, 0));
    for (unsigned i = 0; i < 3; i++) {
        set_modifiers(&in->sources[i], flag(decoder, 61 + i), absolute >> i & 1);
        in->sources[i].select_high = WORD_1;
        if (is_16_bit(opcode->source_types[i]) && (op_sel >> i & 1)) in->sources[i].select = WORD_1;
    }
    if (in->target_select == WORD_0 && (op_sel & 8)) in->target_select = WORD_1;
    if ((opcode->flags & ACCUMULATES) && is_half(decoder, opcode->result_type))
        in->sources[2].select = in->target_select;
    if ((opcode->flags & FROM_BYTE) && is_radeon(decoder))
        in->sources[0].select = BYTE_0 + (op_sel & 1) * 2 + (op_sel >> 1 & 1);
    in->output_scale = field(decoder, 60, 59);
    if (opcode->flags & HAS_TRUTH_TABLE) {
        in->mask = constant(in->output_scale << 6 | absolute << 3 | field(decoder, 63, 61));
        in->output_scale = in->sources[0].modifiers = in->sources[1].modifiers = in->sources[2].modifiers = 0;
    }
    refuse_modified_pairs(decoder);
    set_mask_target(decoder, has_carry_field ? field(decoder, 14, 8) : field(decoder, 7, 0));
    set_mask(decoder, opcode->source_types[2] == NONE ? codes[2] : VCC);
    decoder->failed |= opcode->flags & (LITERAL_B | LITERAL_C);
}

void decode_vop3(Decoder *decoder) {
    if (decoder->encoding == SCALED_MATRIX) return decode_scaled_matrix(decoder);
    Instruction *in = decoder->in;
    const Opcode *opcode = decoder->encoding == VOP3P ? choose_opcode(decoder) : NULL;
    if (opcode && opcode->event >= EVENT_mfma_i8 && opcode->event <= EVENT_mfma_f64)
        return is_radeon(decoder) ? decode_wmma(decoder) : decode_matrix(decoder, NULL);
    if (!choose_vector_opcode(decoder, flag(decoder, 15))) return;
    unsigned codes[] = {source_code(decoder, 0), source_code(decoder, 1), source_code(decoder, 2)};
    if (is_radeon(decoder) && is_dpp(decoder, codes[0])) codes[0] = take_dpp(decoder, codes[0]);
    if (decoder->encoding == VOP3P) decode_packed(decoder, codes);
    else decode_long(decoder, codes);
    if (in->target_is_scalar && in->opcode->has_lane_function) {
        decoder->failed |= in->sources[0].is_vector;
        return run_on_scalars(in);
    }
    choose_vector_handler(in);
}
