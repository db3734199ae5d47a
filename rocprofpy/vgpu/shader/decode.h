#pragma once

#include "shader/instruction.h"

/* Decodes the instruction that starts with words[0]. False if it is not one that the simulator knows. */
bool decode(const uint32_t words[2], const Chip *chip, bool has_avx2, Instruction *in);
/* For an instruction that does not decode: its family, if that is one that is not simulated, or NULL. */
const char *missing_family(uint32_t first_word);
/* What goes before the opcode's name, such as "global_". */
const char *name_prefix(const Instruction *in);

/* The rest is shared by the decoder's own files. */

enum { LITERAL = 255, FIRST_VGPR_CODE = 256 };

typedef struct {
    const uint32_t *words;
    const Chip *chip;
    bool has_avx2;
    bool allows_literal, failed;
    Instruction *in;
} Decoder;

/* Looks the code up and starts the instruction. Fails the decoder and returns NULL if there is none. */
const Opcode *choose_opcode(Decoder *decoder, unsigned code);
/* An operand from its 9-bit code: a scalar register, a constant, the literal or a VGPR. */
Operand decode_operand(Decoder *decoder, unsigned code, Type type);
Operand scalar_registers(Decoder *decoder, unsigned index, unsigned registers);

void decode_vop2(Decoder *decoder);
void decode_vop3(Decoder *decoder);
void decode_smem(Decoder *decoder);
void decode_ds(Decoder *decoder);
void decode_flat(Decoder *decoder);
void decode_buffer(Decoder *decoder);

/* Bits high:low of the instruction, where the second word starts at bit 32. */
INLINE unsigned field(const Decoder *decoder, unsigned high, unsigned low) {
    return decoder->words[low / 32] >> low % 32 & ((2ull << (high - low)) - 1);
}

INLINE bool flag(const Decoder *decoder, unsigned bit) { return field(decoder, bit, bit); }

INLINE Operand vector_registers(unsigned index, unsigned registers) {
    return (Operand){.index = index, .is_vector = true, .registers = registers, .select = DWORD};
}

INLINE Operand constant(uint64_t value) {
    return (Operand){.constant = value, .index = ALWAYS_ZERO, .registers = 1, .select = DWORD};
}
