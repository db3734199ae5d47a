/* The decoder's entry, operands, and the scalar ALU encodings. */
#include "shader/decode.h"

extern const Opcode __start_opcodes[] __attribute__((visibility("hidden")));
extern const Opcode __stop_opcodes[] __attribute__((visibility("hidden")));

static const Opcode *find_opcode(const Chip *chip, unsigned code) {
    static const Opcode *_Atomic by_chip_and_code[CHIP_COUNT][CODE_FIELD + 1];
    const Opcode *_Atomic *found = &by_chip_and_code[chip - CHIPS][code];
    uint64_t lacking = ALL_INSTRUCTION_GROUPS & ~chip->instruction_groups;
    for (const Opcode *entry = __start_opcodes; !*found && entry < __stop_opcodes; entry++)
        if ((entry->code & (CODE_FIELD | lacking)) == code) *found = entry;
    return *found;
}

const Opcode *choose_opcode(Decoder *decoder, unsigned code) {
    const Opcode *opcode = find_opcode(decoder->chip, code);
    decoder->failed |= !opcode;
    if (!opcode) return NULL;
    Instruction *in = decoder->in;
    in->opcode = opcode;
    in->event = opcode->event;
    if (opcode->has_lane_function) in->lane_function = opcode->lane_functions[decoder->has_avx2];
    else in->execute = opcode->handlers[decoder->has_avx2];
    return opcode;
}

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
    decoder->in->words = 2;
    uint32_t word = decoder->words[1];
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
    case 240 ... 248: return inline_float(code - 240, type);
    case LITERAL: return literal(decoder, type);
    default: decoder->failed = true; return 0;
    }
}

Operand scalar_registers(Decoder *decoder, unsigned index, unsigned registers) {
    decoder->failed |= index + registers > ARCHITECTED_SCALARS;
    return (Operand){.index = index, .registers = registers, .select = DWORD};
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
    Operand target = scalar_registers(decoder, field(decoder, 22, 16), registers_of(opcode->result_type));
    decoder->in->target = target.index;
    decoder->in->target_registers = target.registers;
    decoder->in->target_is_scalar = true;
}

/* SOP1, SOP2 and SOPC keep their operands in the same places. */
static void decode_scalar(Decoder *decoder, unsigned code) {
    const Opcode *opcode = choose_opcode(decoder, code);
    if (!opcode) return;
    set_scalar_target(decoder, opcode);
    decoder->in->sources[0] = decode_operand(decoder, field(decoder, 7, 0), opcode->source_types[0]);
    decoder->in->sources[1] = decode_operand(decoder, field(decoder, 15, 8), opcode->source_types[1]);
    decoder->in->immediate = field(decoder, 15, 8);
}

/* SOPK and SOPP. The register, if any, is the first source, and the immediate the second. */
static void decode_immediate(Decoder *decoder, unsigned code) {
    const Opcode *opcode = choose_opcode(decoder, code);
    if (!opcode) return;
    Instruction *in = decoder->in;
    uint16_t value = field(decoder, 15, 0);
    set_scalar_target(decoder, opcode);
    unsigned first = opcode->code & LITERAL_B ? LITERAL : field(decoder, 22, 16);
    in->sources[0] = decode_operand(decoder, first, opcode->source_types[0]);
    in->sources[1] = constant(opcode->source_types[1] == I32 ? (uint32_t)(int16_t)value : value);
    in->immediate = opcode->code & JUMPS ? (int16_t)value + 1 : value;
}

static void decode_encoding(Decoder *decoder) {
    switch (field(decoder, 31, 23)) {
    case 0x000 ... 0x0ff: return decode_vop2(decoder);
    case 0x100 ... 0x15f: return decode_scalar(decoder, SOP2(field(decoder, 29, 23)));
    case 0x160 ... 0x17c: return decode_immediate(decoder, SOPK(field(decoder, 27, 23)));
    case 0x17d: return decode_scalar(decoder, SOP1(field(decoder, 15, 8)));
    case 0x17e: return decode_scalar(decoder, SOPC(field(decoder, 22, 16)));
    case 0x17f: return decode_immediate(decoder, SOPP(field(decoder, 22, 16)));
    }
    decoder->in->words = 2;
    decoder->allows_literal = false;
    switch (field(decoder, 31, 26)) {
    case 0x30: return decode_smem(decoder);
    case 0x34: return decode_vop3(decoder);
    case 0x36: return decode_ds(decoder);
    case 0x37: return decode_flat(decoder);
    case 0x38: return decode_buffer(decoder);
    }
    decoder->failed = true;
}

bool decode(const uint32_t words[2], const Chip *chip, bool has_avx2, Instruction *in) {
    Operand absent = vector_registers(0, 0);
    *in = (Instruction){
        .words = 1,
        .sources = {absent, absent, absent},
        .mask = {.index = ALWAYS_ZERO},
        .mask_target = DISCARDED,
    };
    Decoder decoder = {words, chip, has_avx2, .allows_literal = true, .in = in};
    decode_encoding(&decoder);
    return !decoder.failed;
}
