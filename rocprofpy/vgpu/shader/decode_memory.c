/* The memory encodings: SMEM, DS, FLAT (with global and scratch) and MUBUF. */
#include "shader/decode.h"
#include "shader/memory_unit.h"

enum { NO_SCALAR_BASE = 0x7f, FIRST_CONTROL = 38, LAST_CONTROL = 63 };

static int32_t sign_extend(uint32_t value, unsigned bits) {
    return (int32_t)(value << (32 - bits)) >> (32 - bits);
}

static unsigned registers_for(const Transfer *transfer) { return (transfer->bytes + 3) / 4; }

void decode_smem(Decoder *decoder) {
    const Opcode *opcode = choose_opcode(decoder, SMEM(field(decoder, 25, 18)));
    if (!opcode) return;
    Instruction *in = decoder->in;
    in->target_registers = registers_for(&opcode->transfer);
    in->target = scalar_registers(decoder, field(decoder, 12, 6), in->target_registers).index;
    in->target_is_scalar = true;
    if (opcode->source_types[0] == NONE) return;
    /* A pointer, or (as B64) a buffer descriptor. */
    in->sources[0] =
        scalar_registers(decoder, field(decoder, 5, 0) * 2, opcode->source_types[0] == U64 ? 2 : 4);
    bool has_immediate = flag(decoder, 17), has_second_offset = flag(decoder, 14);
    in->immediate = has_immediate ? sign_extend(field(decoder, 52, 32), 21) : 0;
    if (has_second_offset || !has_immediate)
        in->mask =
            scalar_registers(decoder, has_second_offset ? field(decoder, 63, 57) : field(decoder, 38, 32), 1);
}

void decode_ds(Decoder *decoder) {
    const Opcode *opcode = choose_opcode(decoder, DS(field(decoder, 24, 17)));
    if (!opcode) return;
    Instruction *in = decoder->in;
    const Transfer *transfer = &opcode->transfer;
    unsigned bank = flag(decoder, 25) ? FIRST_AGPR : 0, registers = registers_for(transfer);
    bool has_data = transfer->kind == STORE || transfer->kind == ATOMIC;
    bool has_extra = has_data && (transfer->has_extra || transfer->pair_stride);
    bool is_gds = opcode->event == EVENT_gds;
    decoder->failed |= flag(decoder, 16) != is_gds;
    in->immediate = field(decoder, 15, 0);
    in->sources[0] =
        vector_registers(field(decoder, 39, 32) + (is_gds ? bank : 0), opcode->source_types[0] != NONE);
    in->sources[1] = vector_registers(field(decoder, 47, 40) + bank, has_data ? registers : 0);
    in->sources[2] = vector_registers(field(decoder, 55, 48) + bank, has_extra ? registers : 0);
    in->returns = transfer->kind == LOAD || transfer->returns;
    in->target = field(decoder, 63, 56) + bank;
    in->target_registers = !in->returns ? 0 : transfer->pair_stride ? 2 * registers : registers;
}

/* Flat and buffer instructions share their opcodes, and all but their addressing. */
static bool decode_transfer(Decoder *decoder, Segment segment, unsigned target, bool globally_coherent,
                            bool to_lds) {
    unsigned number = field(decoder, 24, 18);
    bool is_control = segment == SEGMENT_BUFFER && number >= FIRST_CONTROL && number <= LAST_CONTROL;
    const Opcode *opcode = choose_opcode(decoder, is_control ? BUFFER_CONTROL(number) : VMEM(number));
    if (!opcode) return false;
    Instruction *in = decoder->in;
    const Transfer *transfer = &opcode->transfer;
    in->segment = segment;
    if (is_control) return false;
    unsigned bank = flag(decoder, 55) ? FIRST_AGPR : 0, registers = registers_for(transfer);
    unsigned data_registers = transfer->kind == LOAD ? 0 : transfer->has_extra ? 2 * registers : registers;
    in->to_lds = to_lds || transfer->to_lds;
    decoder->failed |= in->to_lds && (transfer->kind != LOAD || registers > 1 || segment == SEGMENT_FLAT);
    in->returns = transfer->kind == LOAD ? !in->to_lds : transfer->kind == ATOMIC && globally_coherent;
    in->sources[1] = vector_registers(field(decoder, 47, 40) + bank, data_registers);
    in->target = target + bank;
    in->target_registers = in->returns ? registers : 0;
    in->event = (segment == SEGMENT_BUFFER ? EVENT_buffer_read : EVENT_flat_read) + request_kind(in);
    return true;
}

void decode_flat(Decoder *decoder) {
    Segment segment = field(decoder, 15, 14);
    decoder->failed |= segment == SEGMENT_BUFFER;
    /* The bit asks for a load into LDS. With architected scratch, it says that there is a vector address. */
    bool is_architected = decoder->chip->has_architected_scratch, bit_13 = flag(decoder, 13);
    if (!decode_transfer(decoder, segment, field(decoder, 63, 56), flag(decoder, 16),
                         bit_13 && !is_architected))
        return;
    Instruction *in = decoder->in;
    unsigned base = field(decoder, 54, 48);
    bool has_base = segment != SEGMENT_FLAT && base != NO_SCALAR_BASE;
    unsigned address_registers = has_base ? 1 : 2;
    if (segment == SEGMENT_SCRATCH) address_registers = is_architected ? bit_13 : !has_base;
    else decoder->failed |= is_architected && bit_13;
    in->immediate =
        segment == SEGMENT_FLAT ? (int32_t)field(decoder, 11, 0) : sign_extend(field(decoder, 12, 0), 13);
    in->sources[0] = vector_registers(field(decoder, 39, 32), address_registers);
    in->sources[2] =
        has_base ? scalar_registers(decoder, base, segment == SEGMENT_SCRATCH ? 1 : 2) : constant(0);
    choose_memory_handler(in, decoder->has_avx2);
}

void decode_buffer(Decoder *decoder) {
    if (!decode_transfer(decoder, SEGMENT_BUFFER, field(decoder, 47, 40), flag(decoder, 14),
                         flag(decoder, 16)))
        return;
    Instruction *in = decoder->in;
    in->immediate = field(decoder, 11, 0);
    in->has_offset = flag(decoder, 12);
    in->has_index = flag(decoder, 13);
    in->sources[0] = vector_registers(field(decoder, 39, 32), in->has_offset + in->has_index);
    in->sources[2] = scalar_registers(decoder, field(decoder, 52, 48) * 4, 4);
    in->mask = decode_operand(decoder, field(decoder, 63, 56), U32);
    choose_memory_handler(in, decoder->has_avx2);
}
