/* The memory encodings: SMEM, DS, FLAT (with global and scratch) and MUBUF. */
#include "shader/decode.h"
#include "shader/memory_unit.h"

static int32_t signed_value_of(const Decoder *decoder, Field bits) {
    return (int32_t)(value_of(decoder, bits) << (32 - bits.width)) >> (32 - bits.width);
}

static unsigned registers_for(const Transfer *transfer) { return (transfer->bytes + 3) / 4; }

void decode_smem(Decoder *decoder) {
    static const Field OFFSETS[] = {[GFX9] = BITS(52, 32), [GFX11] = BITS(52, 32), [GFX12] = BITS(55, 32)};
    const Opcode *opcode = choose_opcode(decoder);
    if (!opcode) return;
    Instruction *in = decoder->in;
    in->target_registers = registers_for(&opcode->transfer);
    in->target = scalar_target(decoder, field(decoder, 12, 6), in->target_registers);
    in->target_is_scalar = true;
    /* A pointer, or (as B64) a buffer descriptor. A prefetch from the program counter has only the offsets.
     */
    Type base = opcode->source_types[0];
    if (base == NONE) return;
    if (base != U32)
        in->sources[0] = scalar_registers(decoder, field(decoder, 5, 0) * 2, base == U64 ? 2 : 4);
    bool has_immediate = is_radeon(decoder) || flag(decoder, 17);
    bool has_second_offset = is_radeon(decoder) || flag(decoder, 14);
    in->immediate = has_immediate ? signed_value_of(decoder, OFFSETS[decoder->generation]) : 0;
    if (has_second_offset || !has_immediate)
        in->mask =
            scalar_registers(decoder, has_second_offset ? field(decoder, 63, 57) : field(decoder, 38, 32), 1);
}

void decode_ds(Decoder *decoder) {
    const Opcode *opcode = choose_opcode(decoder);
    if (!opcode) return;
    Instruction *in = decoder->in;
    const Transfer *transfer = &opcode->transfer;
    unsigned bank = !is_radeon(decoder) && flag(decoder, 25) ? FIRST_AGPR : 0;
    unsigned registers = registers_for(transfer);
    bool has_data = transfer->kind == STORE || transfer->kind == ATOMIC;
    bool has_extra = has_data && (transfer->has_extra || transfer->pair_stride);
    bool is_gds = opcode->event == EVENT_gds;
    decoder->failed |= flag(decoder, is_radeon(decoder) ? 17 : 16) != is_gds;
    in->immediate = field(decoder, 15, 0);
    in->sources[0] =
        vector_registers(field(decoder, 39, 32) + (is_gds ? bank : 0), opcode->source_types[0] != NONE);
    in->sources[1] = vector_registers(field(decoder, 47, 40) + bank, has_data ? registers : 0);
    in->sources[2] = vector_registers(field(decoder, 55, 48) + bank, has_extra ? registers : 0);
    in->returns = transfer->kind == LOAD || transfer->returns;
    in->target = field(decoder, 63, 56) + bank;
    in->target_registers = !in->returns ? 0 : transfer->pair_stride ? 2 * registers : registers;
}

/* Where a flat or buffer instruction keeps its operands. */
typedef struct {
    Field address, data, target, base, offset, returns, in_agprs, to_lds;
    Field glc, wide_scope;                                       /* either makes an access coherent */
    Field segment, has_address;                                  /* flat */
    Field scalar_offset, has_offset, has_index, reports_failure; /* buffer */
} Layout;

// clang-format off
static const Layout FLAT_LAYOUTS[GENERATIONS] = {
    /*         address       data          target        base          offset        returns */
    [GFX9]  = {BITS(39, 32), BITS(47, 40), BITS(63, 56), BITS(54, 48), BITS(12, 0),  BIT_AT(16),
               .glc = BIT_AT(16), .wide_scope = BIT_AT(25),
               .segment = BITS(15, 14), .has_address = BIT_AT(13), .to_lds = BIT_AT(13), .in_agprs = BIT_AT(55)},
    [GFX11] = {BITS(39, 32), BITS(47, 40), BITS(63, 56), BITS(54, 48), BITS(12, 0),  BIT_AT(14),
               .glc = BIT_AT(14),
               .segment = BITS(17, 16), .has_address = BIT_AT(55)},
    [GFX12] = {BITS(71, 64), BITS(62, 55), BITS(39, 32), BITS(6, 0),   BITS(95, 72), BIT_AT(52),
               .wide_scope = BIT_AT(51),
               .segment = BITS(25, 24), .has_address = BIT_AT(49)},
};

static const Layout BUFFER_LAYOUTS[GENERATIONS] = {
    [GFX9]  = {BITS(39, 32), BITS(47, 40), BITS(47, 40), BITS(52, 48), BITS(11, 0),  BIT_AT(14),
               .glc = BIT_AT(14), .wide_scope = BIT_AT(15),
               .scalar_offset = BITS(63, 56), .has_offset = BIT_AT(12), .has_index = BIT_AT(13),
               .to_lds = BIT_AT(16), .in_agprs = BIT_AT(55)},
    [GFX11] = {BITS(39, 32), BITS(47, 40), BITS(47, 40), BITS(52, 48), BITS(11, 0),  BIT_AT(14),
               .glc = BIT_AT(14),
               .scalar_offset = BITS(63, 56), .has_offset = BIT_AT(54), .has_index = BIT_AT(55),
               .reports_failure = BIT_AT(53)},
    [GFX12] = {BITS(71, 64), BITS(39, 32), BITS(39, 32), BITS(47, 43), BITS(95, 72), BIT_AT(52),
               .wide_scope = BIT_AT(51),
               .scalar_offset = BITS(6, 0), .has_offset = BIT_AT(62), .has_index = BIT_AT(63),
               .reports_failure = BIT_AT(22)},
};
// clang-format on

Segment segment_of(const Decoder *decoder) {
    return decoder->encoding == BUFFER ? SEGMENT_BUFFER
                                       : value_of(decoder, FLAT_LAYOUTS[decoder->generation].segment);
}

/* Flat and buffer instructions share all but their addressing. False if there is none to decode. */
static bool decode_transfer(Decoder *decoder, const Layout *layout, bool to_lds) {
    const Opcode *opcode = choose_opcode(decoder);
    if (!opcode) return false;
    Instruction *in = decoder->in;
    const Transfer *transfer = &opcode->transfer;
    in->segment = segment_of(decoder);
    in->is_coherent = value_of(decoder, layout->glc) || value_of(decoder, layout->wide_scope);
    if (transfer->kind == NO_TRANSFER) return false;
    unsigned bank = value_of(decoder, layout->in_agprs) ? FIRST_AGPR : 0, registers = registers_for(transfer);
    unsigned data_registers = transfer->kind == LOAD ? 0 : transfer->has_extra ? 2 * registers : registers;
    in->to_lds = to_lds || transfer->to_lds;
    decoder->failed |=
        in->to_lds && (transfer->kind != LOAD || registers == 2 || in->segment == SEGMENT_FLAT);
    in->returns =
        transfer->kind == LOAD ? !in->to_lds : transfer->kind == ATOMIC && value_of(decoder, layout->returns);
    in->sources[1] = vector_registers(value_of(decoder, layout->data) + bank, data_registers);
    in->target = value_of(decoder, layout->target) + bank;
    in->target_registers = in->returns ? registers : 0;
    in->event = (in->segment == SEGMENT_BUFFER ? EVENT_buffer_read : EVENT_flat_read) + request_kind(in);
    return true;
}

void decode_flat(Decoder *decoder) {
    enum { NO_BASE = 0x7f };
    const Layout *layout = &FLAT_LAYOUTS[decoder->generation];
    Segment segment = segment_of(decoder);
    decoder->failed |= segment == SEGMENT_BUFFER;
    /* Architected scratch took the bit that asked for a load into LDS, to say that there is a vector address.
     */
    bool is_architected = decoder->chip->has_architected_scratch;
    if (!decode_transfer(decoder, layout, !is_architected && value_of(decoder, layout->to_lds))) return;
    Instruction *in = decoder->in;
    unsigned base = value_of(decoder, layout->base), has_address = value_of(decoder, layout->has_address);
    bool has_base = segment != SEGMENT_FLAT && base != (is_radeon(decoder) ? NULL_CODE : NO_BASE);
    unsigned address_registers = has_base ? 1 : 2;
    if (segment == SEGMENT_SCRATCH) address_registers = is_architected ? has_address : !has_base;
    else decoder->failed |= is_architected && has_address;
    bool is_unsigned = segment == SEGMENT_FLAT && decoder->generation < GFX12;
    in->immediate = is_unsigned ? (int32_t)field(decoder, 11, 0) : signed_value_of(decoder, layout->offset);
    in->sources[0] = vector_registers(value_of(decoder, layout->address), address_registers);
    in->sources[2] =
        has_base ? scalar_registers(decoder, base, segment == SEGMENT_SCRATCH ? 1 : 2) : constant(0);
    choose_memory_handler(in);
}

void decode_buffer(Decoder *decoder) {
    const Layout *layout = &BUFFER_LAYOUTS[decoder->generation];
    if (!decode_transfer(decoder, layout, value_of(decoder, layout->to_lds))) return;
    Instruction *in = decoder->in;
    decoder->failed |= value_of(decoder, layout->reports_failure);
    in->immediate = value_of(decoder, layout->offset);
    in->has_offset = value_of(decoder, layout->has_offset);
    in->has_index = value_of(decoder, layout->has_index);
    in->sources[0] = vector_registers(value_of(decoder, layout->address), in->has_offset + in->has_index);
    in->sources[2] = scalar_registers(decoder, value_of(decoder, layout->base) * 4, 4);
    in->mask = decode_operand(decoder, value_of(decoder, layout->scalar_offset), U32);
    choose_memory_handler(in);
}
