/* Which instruction each opcode of a chip stands for. What they do is under isa/, by name. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Chips of one generation keep their operands in the same bits. */
typedef enum { GFX9, GFX11, GFX12, GENERATIONS } Generation;

// clang-format off
typedef enum {
    SOP2, SOPK, SOP1, SOPC, SOPP, SMEM,
    VOPC, VOP2, VOP1, VOP3, VOP3P, DUAL, SCALED_MATRIX,
    DS, FLAT, BUFFER, TYPED_BUFFER, IMAGE, INTERPOLATION, LDS_DIRECT, EXPORT,
    ENCODINGS
} Encoding;
// clang-format on

/*
 * An encoding's names are LLVM's, in the order of their opcodes. Between them, these words may stand:
 *
 *   0x20:          the next name has this opcode
 *   name=other     it does what `other` does
 *   -              there is no such opcode, though the base has one
 *
 * An opcode that is not mentioned is the base's. FLAT and BUFFER names lack their prefix, such as "global_",
 * and BUFFER lists only what differs from FLAT. A name that isa/ does not have is not simulated.
 */
typedef struct InstructionSet {
    Generation generation;
    const struct InstructionSet *base;
    const char *names[ENCODINGS];
} InstructionSet;

extern const InstructionSet GFX90A_INSTRUCTIONS, GFX942_INSTRUCTIONS, GFX950_INSTRUCTIONS;
extern const InstructionSet GFX1100_INSTRUCTIONS, GFX1201_INSTRUCTIONS;

enum { LONGEST_NAME = 64 };

typedef struct {
    char shown[LONGEST_NAME], behaviour[LONGEST_NAME];
} OpcodeNames;

/* False if there is no such opcode. */
bool look_up_names(const InstructionSet *set, Encoding encoding, unsigned number, OpcodeNames *names);
