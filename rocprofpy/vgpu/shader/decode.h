#pragma once

#include "shader/instruction.h"
#include "shader/instruction_set.h"

enum { LONGEST_INSTRUCTION = 4 }; /* in words */

/* Decodes the instruction at words[0] for waves of `lanes`. False if it is not one that is simulated. */
bool decode(const uint32_t words[LONGEST_INSTRUCTION], const Chip *chip, unsigned lanes, Instruction *in);
/* Writes its name as LLVM has it, whether or not it is simulated. False if the words are no instruction. */
bool name_instruction(const uint32_t words[LONGEST_INSTRUCTION], const Chip *chip, char *name, size_t size);

/* The rest is shared by the decoder's own files. */

enum { NULL_CODE = 124, LITERAL = 255, FIRST_VGPR_CODE = 256 };

/* Some bits of an instruction, whose second word starts at bit 32. One that is left out reads 0. */
typedef struct {
    uint8_t low, width;
} Field;

#define BITS(high, low) {low, (high) - (low) + 1}
#define BIT_AT(bit) BITS(bit, bit)

typedef struct Decoder {
    const uint32_t *words;
    const Chip *chip;
    Generation generation;
    const struct Format *format;
    Encoding encoding;
    unsigned number;
    bool allows_literal, failed;
    Instruction *in;
} Decoder;

/* Finds the encoding and the opcode's number. Its format is NULL if the words are in none. */
Decoder start_decoder(const uint32_t words[LONGEST_INSTRUCTION], const Chip *chip);
/* Looks the number up and starts the instruction. Fails the decoder and returns NULL if it is not simulated.
 */
const Opcode *choose_opcode(Decoder *decoder);
const Opcode *choose_saturating_opcode(Decoder *decoder);

/* An operand from its 9-bit code: a scalar register, a constant, the literal or a VGPR. */
Operand decode_operand(Decoder *decoder, unsigned code, Type type);
Operand scalar_registers(Decoder *decoder, unsigned code, unsigned registers);
unsigned scalar_target(Decoder *decoder, unsigned code, unsigned registers);
/* The sources of an instruction that has fields for two, though it may have a literal among three. */
void set_short_sources(Decoder *decoder, unsigned first, unsigned second);

void decode_vop2(Decoder *decoder);
void decode_vop3(Decoder *decoder);
void decode_dual(Decoder *decoder);
void decode_smem(Decoder *decoder);
void decode_ds(Decoder *decoder);
void decode_flat(Decoder *decoder);
void decode_buffer(Decoder *decoder);

Segment segment_of(const Decoder *decoder);
unsigned second_dual_number(const Decoder *decoder);

INLINE unsigned field(const Decoder *decoder, unsigned high, unsigned low) {
    return decoder->words[low / 32] >> low % 32 & ((2ull << (high - low)) - 1);
}

INLINE bool flag(const Decoder *decoder, unsigned bit) { return field(decoder, bit, bit); }

INLINE unsigned value_of(const Decoder *decoder, Field bits) {
    return bits.width ? field(decoder, bits.low + bits.width - 1, bits.low) : 0;
}

INLINE bool is_radeon(const Decoder *decoder) { return decoder->generation >= GFX11; }

INLINE Operand vector_registers(unsigned index, unsigned registers) {
    return (Operand){.index = index, .is_vector = true, .registers = registers, .select = DWORD};
}

INLINE Operand constant(uint64_t value) {
    return (Operand){.constant = value, .index = ALWAYS_ZERO, .registers = 1, .select = DWORD};
}
