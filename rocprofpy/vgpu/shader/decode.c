/* The decoder's entry, operands, and the scalar ALU encodings. */
#include "shader/decode.h"

#include "fault.h"
#include "shader/finer_events.h"
#include "shader/isa/block_matrices.h"
#include "shader/scalar_floats.h"
#include "shader/team.h"

extern const Opcode __start_opcodes[] __attribute__((visibility("hidden")));
extern const Opcode __stop_opcodes[] __attribute__((visibility("hidden")));

enum { MOST_OPCODES = 1024 };

static const Opcode *find_opcode(const Decoder *decoder, bool saturates) {
    static const Opcode *_Atomic remembered[CHIP_COUNT][ENCODINGS][2][MOST_OPCODES];
    const Opcode *_Atomic *found =
        &remembered[decoder->chip - CHIPS][decoder->encoding][saturates][decoder->number];
    OpcodeNames names;
    if (*found || !look_up_names(decoder->chip->instructions, decoder->encoding, decoder->number, &names))
        return *found;
    for (const Opcode *entry = __start_opcodes; !*found && entry < __stop_opcodes; entry++)
        if (!(entry->flags & SATURATES) != saturates && strcmp(entry->name, names.behaviour) == 0)
            *found = entry;
    return *found;
}

static const Opcode *take_opcode(Decoder *decoder, const Opcode *opcode) {
    decoder->failed |= !opcode;
    if (!opcode) return NULL;
    Instruction *in = decoder->in;
    in->opcode = opcode;
    in->event = opcode->event;
    if (opcode->has_lane_function) in->lane_function = opcode->lane_functions[uses_avx2()];
    else in->execute = opcode->handlers[uses_avx2()];
    if (!opcode->has_lane_function) in->run = opcode->team_handlers[uses_avx2()];
    return opcode;
}

const Opcode *choose_opcode(Decoder *decoder) { return take_opcode(decoder, find_opcode(decoder, false)); }

const Opcode *choose_saturating_opcode(Decoder *decoder) {
    return take_opcode(decoder, find_opcode(decoder, true));
}

/* How the instructions of an encoding begin, in some generations. A dot stands for either bit. */
typedef struct Format {
    const char *first_bits;
    uint8_t generations, encoding;
    Field number;
    uint8_t words; /* without a literal, SDWA or DPP */
    void (*decode)(Decoder *decoder);
} Format;

/* 0.5, -0.5, 1, -1, 2, -2, 4, -4 and 1 / (2 pi). */
static uint64_t inline_float(unsigned index, Type type) {
    static const uint16_t HALVES[] = {0x3800, 0xb800, 0x3c00, 0xbc00, 0x4000, 0xc000, 0x4400, 0xc400, 0x3118};
    static const union {
        float values[9];
        uint32_t bits[9];
    } FLOATS = {{0.5f, -0.5f, 1, -1, 2, -2, 4, -4, 0x1.45f306p-3f}};
    static const union {
        double values[9];
        uint64_t bits[9];
    } DOUBLES = {{0.5, -0.5, 1, -1, 2, -2, 4, -4, 0x1.45f306dc9c882p-3}};
    return type >= U64                   ? DOUBLES.bits[index]
           : type == F16 || type == PAIR ? HALVES[index]
                                         : FLOATS.bits[index];
}

static uint64_t literal(Decoder *decoder, Type type) {
    decoder->failed |= !decoder->allows_literal;
    decoder->in->words = decoder->format->words + 1;
    uint32_t word = decoder->words[decoder->format->words];
    return type == F64 ? (uint64_t)word << 32 : type == I64 ? (uint64_t)(int32_t)word : word;
}

static uint64_t constant_value(Decoder *decoder, unsigned code, Type type) {
    switch (code) {
    case 128 ... 192: return code - 128;
    case 193 ... 208: return -(uint64_t)(code - 192);
    case 235: return LDS_APERTURE;
    case 236: return LDS_APERTURE + UINT32_MAX;
    case 237: return SCRATCH_APERTURE;
    case 238: return SCRATCH_APERTURE + UINT32_MAX;
    case 240 ... 248:
        if ((decoder->in->opcode->flags & BFLOAT_SOURCES) && (type == PAIR || type == U16))
            return inline_float(code - 240, F32) >> 16;
        return inline_float(code - 240, type);
    case LITERAL: return literal(decoder, type);
    default: decoder->failed = true; return 0;
    }
}

/* A Radeon has a register that reads 0 where the others have M0, and M0 after it. */
Operand scalar_registers(Decoder *decoder, unsigned code, unsigned registers) {
    unsigned index = code;
    if (is_radeon(decoder) && code == NULL_CODE) index = ALWAYS_ZERO;
    if (is_radeon(decoder) && code == NULL_CODE + 1) index = M0;
    decoder->failed |= index == ALWAYS_ZERO ? registers > 2 : code + registers > ARCHITECTED_SCALARS;
    return (Operand){.index = index, .registers = registers, .select = DWORD};
}

unsigned scalar_target(Decoder *decoder, unsigned code, unsigned registers) {
    unsigned index = scalar_registers(decoder, code, registers).index;
    return index == ALWAYS_ZERO ? DISCARDED : index;
}

Operand decode_operand(Decoder *decoder, unsigned code, Type type) {
    enum { SCC_CODE = 253 };
    if (type == NONE) return vector_registers(0, 0);
    if (code >= FIRST_VGPR_CODE) return vector_registers(code - FIRST_VGPR_CODE, registers_of(type));
    if (code < ARCHITECTED_SCALARS) return scalar_registers(decoder, code, registers_of(type));
    Operand operand = constant(code == SCC_CODE ? 0 : constant_value(decoder, code, type));
    operand.index = code == SCC_CODE ? SCC : ALWAYS_ZERO;
    operand.registers = registers_of(type);
    return operand;
}

static void set_scalar_target(Decoder *decoder, const Opcode *opcode) {
    Instruction *in = decoder->in;
    in->target_registers = registers_of(opcode->result_type);
    in->target = scalar_target(decoder, field(decoder, 22, 16), in->target_registers);
    in->target_is_scalar = true;
}

/* SOP1, SOP2 and SOPC keep their operands in the same places. */
static void decode_scalar(Decoder *decoder) {
    const Opcode *opcode = choose_opcode(decoder);
    if (!opcode) return;
    Instruction *in = decoder->in;
    set_scalar_target(decoder, opcode);
    set_short_sources(decoder, field(decoder, 7, 0), field(decoder, 15, 8));
    in->immediate = decoder->encoding == SOP1 ? field(decoder, 7, 0) : field(decoder, 15, 8);
    if (!opcode->has_lane_function) return;
    if (opcode->flags & ACCUMULATES) in->sources[2] = scalar_registers(decoder, field(decoder, 22, 16), 1);
    in->event = EVENT_salu;
    run_on_scalars(in);
}

/* SOPK and SOPP. The register, if any, is the first source, and the immediate the second. */
static void decode_immediate(Decoder *decoder) {
    const Opcode *opcode = choose_opcode(decoder);
    if (!opcode) return;
    Instruction *in = decoder->in;
    uint16_t value = field(decoder, 15, 0);
    set_scalar_target(decoder, opcode);
    unsigned first = opcode->flags & LITERAL_B ? LITERAL : field(decoder, 22, 16);
    in->sources[0] = decode_operand(decoder, first, opcode->source_types[0]);
    in->sources[1] = constant(opcode->source_types[1] == I32 ? (uint32_t)(int16_t)value : value);
    in->immediate = opcode->flags & JUMPS ? (int16_t)value + 1 : value;
}

enum { CDNA = 1 << GFX9, RDNA3 = 1 << GFX11, RDNA4 = 1 << GFX12, RDNA = RDNA3 | RDNA4, EVERY = CDNA | RDNA };

/* The first that fits counts. Those without a decoder are only named. */
static const Format FORMATS[] = {
    {"0111111", EVERY, VOP1, BITS(16, 9), 1, decode_vop2},
    {"0111110", EVERY, VOPC, BITS(24, 17), 1, decode_vop2},
    {"0", EVERY, VOP2, BITS(30, 25), 1, decode_vop2},
    {"101111101", EVERY, SOP1, BITS(15, 8), 1, decode_scalar},
    {"101111110", EVERY, SOPC, BITS(22, 16), 1, decode_scalar},
    {"101111111", EVERY, SOPP, BITS(22, 16), 1, decode_immediate},
    {"1011", EVERY, SOPK, BITS(27, 23), 1, decode_immediate},
    {"10", EVERY, SOP2, BITS(29, 23), 1, decode_scalar},

    {"110100111", CDNA, VOP3P, BITS(22, 16), 2, decode_vop3},
    {"110100", CDNA, VOP3, BITS(25, 16), 2, decode_vop3},
    {"110000", CDNA, SMEM, BITS(25, 18), 2, decode_smem},
    {"110110", CDNA, DS, BITS(24, 17), 2, decode_ds},
    {"110111", CDNA | RDNA3, FLAT, BITS(24, 18), 2, decode_flat},
    {"111000", CDNA | RDNA3, BUFFER, BITS(24, 18), 2, decode_buffer},
    {"111010", CDNA | RDNA3, TYPED_BUFFER, BITS(18, 15)},
    {"111100", CDNA, IMAGE, BITS(24, 18)},

    {"11001100", RDNA, VOP3P, BITS(22, 16), 2, decode_vop3},
    {"110101", RDNA, VOP3, BITS(25, 16), 2, decode_vop3},
    {"110010", RDNA, DUAL, BITS(25, 22), 2, decode_dual},
    {"110110", RDNA, DS, BITS(25, 18), 2, decode_ds},
    {"11001101", RDNA, INTERPOLATION, BITS(20, 16)},
    {"11001110", RDNA, LDS_DIRECT, BITS(21, 20)},
    {"111110", RDNA, EXPORT},
    {"111101", RDNA3, SMEM, BITS(25, 18), 2, decode_smem},
    {"111100", RDNA3, IMAGE, BITS(25, 18)},

    {"111101", RDNA4, SMEM, BITS(18, 13), 2, decode_smem},
    {"111011", RDNA4, FLAT, BITS(21, 14), 3, decode_flat},
    {"110001....1", RDNA4, TYPED_BUFFER, BITS(20, 14)},
    {"110001", RDNA4, BUFFER, BITS(20, 14), 3, decode_buffer},
    {"110100", RDNA4, IMAGE, BITS(21, 14)},
    {"111001", RDNA4, IMAGE, BITS(21, 14)},
};

static bool begins_with(uint32_t word, const char *bits) {
    for (; *bits; bits++, word <<= 1)
        if (*bits != '.' && (word >> 31) != (*bits == '1')) return false;
    return true;
}

/* The first VOP3 opcodes are the long forms of VOPC, VOP2 and VOP1. */
static void find_short_form(Decoder *decoder) {
    enum { FIRST_VOP2 = 0x100, VOP1_OPCODES = 0x80 };
    unsigned first_vop1 = is_radeon(decoder) ? 0x180 : 0x140, number = decoder->number;
    if (number >= first_vop1 + VOP1_OPCODES) return;
    decoder->encoding = number >= first_vop1 ? VOP1 : number >= FIRST_VOP2 ? VOP2 : VOPC;
    decoder->number = number >= first_vop1 ? number - first_vop1 : number % FIRST_VOP2;
}

Decoder start_decoder(const uint32_t words[LONGEST_INSTRUCTION], const Chip *chip) {
    Decoder decoder = {words, chip, chip->instructions->generation};
    for (const Format *format = FORMATS; format < FORMATS + COUNT_OF(FORMATS); format++) {
        if (!(format->generations >> decoder.generation & 1) || !begins_with(words[0], format->first_bits))
            continue;
        decoder.format = format;
        decoder.encoding = format->encoding;
        decoder.number = value_of(&decoder, format->number);
        if (format->encoding == VOP3) find_short_form(&decoder);
        if (format->encoding == VOP3P) find_scaled_matrix(&decoder);
        break;
    }
    return decoder;
}

/* The upper half of EXEC means nothing to a wave of 32 lanes, and here it has to stay 0. */
TEAM_HANDLER(keep_to_32_lanes) {
    const Instruction *following = (in->opcode->team_handlers[0] ?: wave_by_wave)(team, in);
    EACH_WAVE(wave, team) wave->s[EXEC + 1] = 0;
    survey(team);
    return following;
}

static bool writes_upper_exec(const Instruction *in) {
    if (in->opcode->has_lane_function) return false;
    return (in->target_is_scalar && in->target + in->target_registers == EXEC + 2) ||
           ((in->opcode->flags & WRITES_EXEC) && in->target_registers == 2);
}

bool decode(const uint32_t words[LONGEST_INSTRUCTION], const Chip *chip, unsigned lanes, Instruction *in) {
    Decoder decoder = start_decoder(words, chip);
    if (!decoder.format || !decoder.format->decode) return false;
    Operand absent = vector_registers(0, 0);
    *in = (Instruction){
        .words = decoder.format->words,
        .lanes = lanes,
        .sources = {absent, absent, absent},
        .mask = {.index = ALWAYS_ZERO},
        .mask_target = DISCARDED,
    };
    decoder.in = in;
    decoder.allows_literal = in->words == 1 || (is_radeon(&decoder) && decoder.encoding < DS);
    decoder.format->decode(&decoder);
    if (!decoder.failed && lanes < LANES && writes_upper_exec(in)) in->run = keep_to_32_lanes;
    if (!decoder.failed) refine_event(in);
    return !decoder.failed;
}
