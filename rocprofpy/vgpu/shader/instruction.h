/*
 * An Opcode is an entry in the tables under isa/. An Instruction is one use of it in a kernel, decoded the
 * first time that a wave gets there.
 */
#pragma once

#include "shader/lanes.h"

typedef struct Instruction Instruction;

/* Returns the next instruction, or NULL after setting the wave's pc. */
typedef const Instruction *Handler(Wave *wave, const Instruction *in);
/* The arithmetic of a vector instruction, for all lanes. Takes and returns a bit for each lane. */
typedef uint64_t LaneFunction(Row *result, const Row *a, const Row *b, const Row *c, uint64_t carry_in);
/* The new contents of memory after an atomic operation. */
typedef uint64_t Combine(uint64_t old, uint64_t data, uint64_t extra);

/* B64 is a 64-bit value as two halves. PAIR is two 16-bit values that a dot product takes together. */
typedef enum { NONE, U16, I16, F16, U32, I32, F32, PAIR, U64, I64, F64, B64 } Type;

/*
 * An opcode's code is its encoding and number. Above them are flags, and the group (see chips.h) if not every
 * chip has it. Vector ones are numbered as in VOP3.
 */
#define SOP2(number) (0x0400 | (number))
#define SOPK(number) (0x0500 | (number))
#define SOP1(number) (0x0600 | (number))
#define SOPC(number) (0x0700 | (number))
#define SOPP(number) (0x0800 | (number))
#define SMEM(number) (0x0900 | (number))
#define DS(number) (0x0a00 | (number))
#define VMEM(number) (0x0b00 | (number))
#define BUFFER_CONTROL(number) VMEM(0x80 | (number)) /* flat instructions use these numbers too */
#define VOPC(number) (number)
#define VOP2(number) (0x100 + (number))
#define VOP1(number) (0x140 + (number))
#define VOP3(number) (number)
#define VOP3P(number) (0x380 + (number))

enum {
    SATURATES = 0x1000, /* the variant of an integer instruction that has the clamp bit set */
    CODE_FIELD = 0x1fff,
    CARRY_IN = 1 << 15,    /* reads a lane mask */
    CARRY_OUT = 1 << 16,   /* writes one */
    WRITES_EXEC = 1 << 17, /* to EXEC as well */
    ACCUMULATES = 1 << 18, /* the destination is also the third source */
    LITERAL_B = 1 << 19,   /* the second source is the next word */
    LITERAL_C = 1 << 20,   /* the third is */
    KEEPS_HALF = 1 << 21,  /* a 16-bit result leaves the register's other half alone */
    PACKED = 1 << 22,      /* the lane function runs twice, on the low and the high elements */
    MIXED = 1 << 23,       /* each source is either f32 or f16 */
    TO_HIGH_HALF = 1 << 24,
    TO_SCALAR = 1 << 25, /* a vector instruction whose destination is a scalar register */
    FROM_AGPR = 1 << 26,
    TO_AGPR = 1 << 27,
    NO_DENORMALS = 1 << 28, /* flushes them in every mode */
    JUMPS = 1 << 29,        /* the immediate is a distance in words */
    TO_BYTE = 1 << 30,      /* op_sel names the byte that takes the result */
};

typedef enum { NO_TRANSFER, LOAD, STORE, ATOMIC } TransferKind;
typedef enum { WHOLE_REGISTER, LOW_HALF, HIGH_HALF } RegisterPart;

/* What a memory instruction moves for each lane. */
typedef struct {
    uint8_t kind, bytes, part;
    bool is_signed, has_extra, returns, to_lds;
    uint8_t pair_stride; /* LDS instructions with two addresses: the unit of their offsets, in elements */
    Combine *combine;
} Transfer;

/* D[m][n] = C[m][n] + A[m][k] * B[k][n] in each of `blocks` blocks. m equals n. */
typedef struct {
    uint8_t n, k, blocks, a_format, b_format;
} MatrixShape;

typedef struct {
    const char *name;
    uint64_t code;
    uint8_t event;
    uint8_t result_type, source_types[3];
    union {
        Handler *handlers[2]; /* by whether the host has AVX2 */
        LaneFunction *lane_functions[2];
    };
    bool has_lane_function;
    bool is_uniform; /* does the same in every wave, and changes nothing but scalar registers */
    union {
        Transfer transfer;
        MatrixShape matrix;
    };
} Opcode;

/* The linker gathers every table entry into one array. */
#define OPCODE(identifier, ...)             \
    static const Opcode identifier##_opcode \
        __attribute__((used, aligned(8), section("opcodes"))) = {__VA_ARGS__}

typedef enum { BYTE_0, BYTE_1, BYTE_2, BYTE_3, WORD_0, WORD_1, DWORD } Select;
enum { NEGATE = 1, ABSOLUTE = 2, SIGN_EXTEND = 4, NEGATE_HIGH = 8, FROM_HALF = 16 };
enum { PAD_WITH_ZEROES, PAD_WITH_SIGN, PRESERVE_REST };

/* A scalar's value is its register OR its constant: constants name ALWAYS_ZERO, so nothing branches. */
typedef struct {
    uint64_t constant;
    uint16_t index;
    bool is_vector;
    uint8_t registers; /* 0 for no operand */
    uint8_t select, select_high, modifiers;
    uint8_t slot; /* in the wave's scalars, also for an affine register */
} Operand;

typedef enum { SEGMENT_FLAT, SEGMENT_SCRATCH, SEGMENT_GLOBAL, SEGMENT_BUFFER } Segment;

struct Instruction {
    Handler *execute; /* NULL until decoded */
    const Instruction *next;
    /* Bits for the vector registers that can be affine. The awaited must be rows before `execute` is called.
     */
    uint64_t rows_awaited, rows_read, rows_written;
    Handler *fast_path, *slow_path;
    LaneFunction *lane_function;
    uint8_t words, event;
    bool is_shareable;    /* see wave_run_for_all */
    bool is_plain;        /* no modifiers, and it replaces its whole target in every active lane */
    bool is_excused;      /* see stray_reads.h */
    uint8_t sensitive_to; /* UNUSUAL_ bits */
    uint8_t mask_target;
    uint16_t target;
    uint8_t target_registers;
    bool target_is_scalar;
    /* Memory instructions: the address, the data, then more data or a scalar base, and a scalar offset. */
    Operand sources[3], mask;
    const Opcode *opcode;
    uint64_t address;
    int32_t immediate;
    uint32_t mapping_hint;
    union {
        struct {
            uint8_t target_select, target_padding, output_scale;
            bool clamps, has_dpp, dpp_zeroes;
            uint8_t dpp_rows, dpp_banks;
            uint16_t dpp_control;
        };
        struct {
            uint8_t segment;
            bool returns, has_index, has_offset, to_lds, may_pause;
        };
        struct {
            uint8_t broadcast_size, broadcast_block, lane_pattern;
        };
    };
};

INLINE const Instruction *next(const Instruction *in) { return in->next; }

INLINE uint32_t scalar32(const Wave *wave, const Operand *operand) {
    return wave->s[operand->index] | (uint32_t)operand->constant;
}

INLINE uint64_t scalar64(const Wave *wave, const Operand *operand) {
    return scalar_pair(wave, operand->index) | operand->constant;
}

INLINE unsigned registers_of(Type type) { return type == NONE ? 0 : type >= U64 ? 2 : 1; }

INLINE bool is_16_bit(Type type) { return type == U16 || type == I16 || type == F16; }

INLINE bool is_float(Type type) { return type == F16 || type == F32 || type == F64; }

#define wave_fault(wave, in, ...) wave_fault_at(wave, (in)->address, __VA_ARGS__)

#define HANDLER(name) static const Instruction *name(Wave *wave, const Instruction *in)
#define HANDLER_BUILDS(storage, name) \
    TWO_BUILDS(storage, const Instruction *, name, (Wave * wave, const Instruction *in), (wave, in))
