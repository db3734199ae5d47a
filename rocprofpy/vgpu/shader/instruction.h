/*
 * An Opcode is an entry in the tables under isa/: what an instruction does, however a chip encodes it. An
 * Instruction is one use of it in a kernel, decoded the first time that a wave gets there.
 */
#pragma once

#include "shader/lanes.h"

typedef struct Instruction Instruction;
struct Team;
struct LaneWork;

/* Returns the next instruction, or NULL after setting the wave's pc. */
typedef const Instruction *Handler(Wave *wave, const Instruction *in);
/* The same for all the waves of a team. NULL if they do not all go on at one instruction. */
typedef const Instruction *TeamHandler(struct Team *team, const Instruction *in);
/* The arithmetic of a vector instruction, for all lanes of some waves. */
typedef void LaneFunction(struct LaneWork *work);
/* The new contents of memory after an atomic operation. */
typedef uint64_t Combine(uint64_t old, uint64_t data, uint64_t extra);

/* B64 is a 64-bit value as two halves. PAIR is two 16-bit values that a dot product takes together. Only
 * instructions with a handler of their own have the wider ones. */
typedef enum { NONE, U16, I16, F16, U32, I32, F32, PAIR, U64, I64, F64, B64, B192, B512, B1024 } Type;

/* A table entry gives its event and these flags as one value. */
enum {
    EVENT_FIELD = 0xff,
    SATURATES = 1 << 8,         /* the variant of an integer instruction that has the clamp bit set */
    FROM_BYTE = 1 << 9,         /* op_sel names the byte that is the source */
    BFLOAT_SOURCES = 1 << 10,   /* its 16-bit constants are bf16 */
    NEG_MEANS_SIGNED = 1 << 11, /* the neg bits say which sources are signed, and arrive as `mask` */
    CARRY_IN = 1 << 15,         /* reads a lane mask */
    CARRY_OUT = 1 << 16,        /* writes one */
    WRITES_EXEC = 1 << 17,      /* to EXEC as well */
    ACCUMULATES = 1 << 18,      /* the destination is also the third source */
    LITERAL_B = 1 << 19,        /* the second source is the next word */
    LITERAL_C = 1 << 20,        /* the third is */
    KEEPS_HALF = 1 << 21,       /* a 16-bit result leaves the register's other half alone */
    PACKED = 1 << 22,           /* the lane function runs twice, on the low and the high elements */
    MIXED = 1 << 23,            /* each source is either f32 or f16 */
    TO_HIGH_HALF = 1 << 24,
    TO_SCALAR = 1 << 25, /* a vector instruction whose destination is a scalar register */
    FROM_AGPR = 1 << 26,
    TO_AGPR = 1 << 27,
    NO_DENORMALS = 1 << 28,    /* flushes them in every mode */
    JUMPS = 1 << 29,           /* the immediate is a distance in words */
    HAS_TRUTH_TABLE = 1 << 30, /* in the fields of the modifiers. It arrives as `mask` */
};

typedef enum { NO_TRANSFER, LOAD, STORE, ATOMIC } TransferKind;
typedef enum { WHOLE_REGISTER, LOW_HALF, HIGH_HALF } RegisterPart;

/* What a memory instruction moves for each lane. */
typedef struct {
    uint8_t kind, bytes, part;
    bool is_signed, has_extra, returns, to_lds;
    bool adds;             /* `combine` is integer addition */
    bool keeps_other_half; /* of the register that a load takes a part of */
    uint8_t pair_stride;   /* LDS instructions with two addresses: the unit of their offsets, in elements */
    Combine *combine;
} Transfer;

/* D[m][n] = C[m][n] + A[m][k] * B[k][n] in each of `blocks` blocks. m equals n. */
typedef struct {
    uint8_t n, k, blocks, a_format, b_format;
} MatrixShape;

typedef struct {
    const char *name;
    uint32_t flags;
    uint8_t event;
    uint8_t result_type, source_types[3];
    union {
        Handler *handlers[2]; /* by whether the host has AVX2 */
        LaneFunction *lane_functions[2];
    };
    bool has_lane_function;
    TeamHandler *team_handlers[2]; /* optional, and quicker */
    union {
        Transfer transfer;
        MatrixShape matrix;
    };
} Opcode;

/* The linker gathers every table entry into one array. */
#define OPCODE(identifier, name, kind, ...)                                                           \
    static const Opcode identifier##_opcode __attribute__((used, aligned(8), section("opcodes"))) = { \
        name, (kind) & ~EVENT_FIELD, (kind) & EVENT_FIELD, __VA_ARGS__}
_Static_assert((int)EVENT_KINDS <= EVENT_FIELD, "events fit beside the flags");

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
    uint8_t affine_index; /* see affine.h */
} Operand;

typedef enum { SEGMENT_FLAT, SEGMENT_SCRATCH, SEGMENT_GLOBAL, SEGMENT_BUFFER } Segment;

struct Instruction {
    TeamHandler *run; /* NULL until decoded */
    const Instruction *next;
    uint64_t rows_read, rows_written; /* bits for the vector registers that can be affine */
    TeamHandler *slow_path;           /* where `run` is a fast path that may give up */
    Handler *execute;
    LaneFunction *lane_function;
    uint8_t words, event;
    uint8_t lanes;          /* of the waves that run it: 32 or 64 */
    uint8_t order;          /* of a kernel that begins here: see order.c */
    uint8_t call_site;      /* see run_team */
    bool is_second_half;    /* of a dual instruction, which is counted once */
    uint8_t staged_sources; /* a bit for each that is a scalar, or modified */
    bool is_coherent;       /* sees what other compute units have written meanwhile */
    bool is_plain;          /* no modifiers, and it replaces its whole target in every active lane */
    bool is_excused;        /* see stray_reads.h */
    uint8_t sensitive_to;   /* UNUSUAL_ bits */
    uint8_t mask_target;    /* may be EXEC */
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
            bool clamps, has_dpp, dpp_zeroes, dpp_reads_inactive;
            uint8_t dpp_rows, dpp_banks;
            uint8_t scalar_result; /* see scalar_floats.c */
            uint32_t dpp_control;
            Handler *vector_form;
        };
        struct {
            uint8_t segment;
            bool returns, has_index, has_offset, to_lds;
        };
        struct {
            uint8_t broadcast_size, broadcast_block, lane_pattern;
        };
        /* The second operation of a dual instruction. */
        struct {
            const Opcode *opcode;
            Operand sources[3];
            uint16_t target;
        } second;
    };
};

INLINE const Instruction *next(const Instruction *in) { return in->next; }

INLINE uint32_t scalar32(const Wave *wave, const Operand *operand) {
    return wave->s[operand->index] | (uint32_t)operand->constant;
}

INLINE uint64_t scalar64(const Wave *wave, const Operand *operand) {
    return scalar_pair(wave, operand->index) | operand->constant;
}

INLINE uint64_t all_lanes_of(const Instruction *in) { return ALL_LANES >> (LANES - in->lanes); }

/* In a wave of 32 lanes a mask is one register. */
INLINE void write_mask(Wave *wave, const Instruction *in, uint64_t mask) {
    if (in->lanes == LANES) set_scalar_pair(wave, in->mask_target, mask);
    else wave->s[in->mask_target] = mask;
}

/* Architected scratch is the hardware's to place. Otherwise the kernel sets it up. */
INLINE uint64_t scratch_origin(const Wave *wave) {
    return wave->gpu->description.chip->has_architected_scratch ? wave->scratch
                                                                : scalar_pair(wave, FLAT_SCRATCH);
}

INLINE unsigned registers_of(Type type) {
    return type == NONE ? 0 : type < U64 ? 1 : type <= B64 ? 2 : type == B192 ? 6 : type == B512 ? 16 : 32;
}

INLINE bool is_16_bit(Type type) { return type == U16 || type == I16 || type == F16; }

INLINE bool is_float(Type type) { return type == F16 || type == F32 || type == F64; }

#define wave_fault(wave, in, ...) wave_fault_at(wave, (in)->address, __VA_ARGS__)

#define HANDLER(name) static const Instruction *name(Wave *wave, const Instruction *in)
#define HANDLER_BUILDS(storage, name) \
    TWO_BUILDS(storage, const Instruction *, name, (Wave * wave, const Instruction *in), (wave, in))
