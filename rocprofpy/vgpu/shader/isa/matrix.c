/* Matrix fused multiply-add. These ignore EXEC. */
#include "shader/isa/matrix.h"

#include "shader/isa/block_matrices.h"
#include "shader/isa/small_floats.h"
#include "shader/isa/types.h"
#include "shader/vector_unit.h"

enum { MOST_INPUTS = 2048, MOST_RESULT_REGISTERS = 32, OPERATIONS_PER_MOP = 512 };

static double read_input(const Row *rows, MatrixFormat format, unsigned lane, unsigned item) {
    unsigned byte = item * bytes_of_format(format);
    uint32_t bits = rows[byte / 4][lane] >> byte % 4 * 8;
    switch (format) {
    case IN_I8: return (int8_t)bits;
    case IN_FP8: return float_from_small(bits, AS_FP8);
    case IN_BF8: return float_from_small(bits, AS_BF8);
    case IN_FP8_FNUZ: return float_from_small(bits, AS_FP8_FNUZ);
    case IN_BF8_FNUZ: return float_from_small(bits, AS_BF8_FNUZ);
    case IN_F16: return float_from_half(bits);
    case IN_BF16: return float_from_bits(bits << 16);
    case IN_XF32: return float_from_bits(bits & 0xffffe000);
    case IN_F32: return float_from_bits(bits);
    default: return load_F64(rows, lane);
    }
}

/* The BLGP field lets lanes of B stand in for others. */
static unsigned lane_of_b(unsigned pattern, unsigned lane) {
    switch (pattern) {
    case 0: return lane;
    case 1: return lane % 32;
    case 2: return lane % 32 + 32;
    case 3: return (lane + 16) % LANES;
    default: return lane % 16 + (pattern - 4) * 16;
    }
}

/* Unpacks A or B as values[block][row or column][k]. */
static void unpack(const Wave *wave, const Instruction *in, bool is_b, double *values) {
    const MatrixShape *shape = &in->opcode->matrix;
    if (shape->a_format == IN_BLOCKS) return unpack_blocks(wave, in, is_b, values);
    bool is_f64 = shape->a_format == IN_F64; /* which uses the BLGP field to negate */
    unsigned per_lane = shape->n * shape->k * shape->blocks / LANES;
    unsigned shared = is_b || is_f64 ? 0 : (1 << in->broadcast_size) - 1;
    double sign = is_f64 && (in->lane_pattern >> is_b & 1) ? -1 : 1;
    const Row *rows = &wave->v[in->sources[is_b].index];
    for (unsigned block = 0; block < shape->blocks; block++) {
        unsigned source_block = (block & ~shared) | (in->broadcast_block & shared);
        for (unsigned i = 0; i < shape->n; i++) {
            for (unsigned k = 0; k < shape->k; k++) {
                unsigned lane = (i + shape->n * (source_block + shape->blocks * (k / per_lane))) % LANES;
                lane = is_b && !is_f64 ? lane_of_b(in->lane_pattern, lane) : lane;
                *values++ =
                    sign * read_input(rows, is_b ? shape->b_format : shape->a_format, lane, k % per_lane);
            }
        }
    }
}

typedef struct {
    unsigned block, row, column;
} Position;

/* Which element of the result a lane holds as its `item`th. */
static Position position_of(const MatrixShape *shape, unsigned lane, unsigned item) {
    unsigned n = shape->n, column = lane % n, group = lane / n, groups = LANES / n;
    if (shape->a_format == IN_F64)
        return n == 4 ? (Position){group % 4, group / 4, column} : (Position){0, item * 4 + group, column};
    if (n == 4) return (Position){group, item, column};
    unsigned per_block = n / groups;
    return (Position){item / per_block, item % per_block / 4 * 4 * groups + group * 4 + item % 4, column};
}

/* f32 and f64 products are fused one by one. Narrower ones are exact, and are summed before rounding. */
static uint64_t accumulate(const Instruction *in, const double *a, const double *b, uint64_t bits) {
    const MatrixShape *shape = &in->opcode->matrix;
    Type type = in->opcode->result_type;
    double sum = type == F64   ? double_from_bits(bits)
                 : type == F32 ? float_from_bits(bits)
                               : (double)(int32_t)bits;
    sum = type == F64 && (in->lane_pattern & 4) ? -sum : sum;
    for (unsigned k = 0; k < shape->k; k++)
        sum = type == F64                 ? fma(a[k], b[k], sum)
              : shape->a_format == IN_F32 ? fmaf(a[k], b[k], sum)
                                          : sum + a[k] * b[k];
    return type == F64 ? bits_of_double(sum) : type == F32 ? bits_of_float(sum) : (uint64_t)(int64_t)sum;
}

HANDLER(multiply) {
    const MatrixShape *shape = &in->opcode->matrix;
    const Operand *addend = &in->sources[2];
    double a[MOST_INPUTS], b[MOST_INPUTS];
    unpack(wave, in, false, a);
    unpack(wave, in, true, b);
    Row result[MOST_RESULT_REGISTERS + 1];
    unsigned words = registers_of(in->opcode->result_type);
    for (unsigned row = 0; row < in->target_registers; row += words) {
        for (unsigned lane = 0; lane < LANES; lane++) {
            Position at = position_of(shape, lane, row / words);
            uint64_t bits =
                addend->is_vector ? load_U64(&wave->v[addend->index + row], lane) : scalar64(wave, addend);
            unsigned first = at.block * shape->n;
            bits = accumulate(in, &a[(first + at.row) * shape->k], &b[(first + at.column) * shape->k], bits);
            store_U64(&result[row], lane, bits);
        }
    }
    memcpy(&wave->v[in->target], result, in->target_registers * sizeof(Row));
    count_active_lanes(wave);
    unsigned operations = 2 * shape->n * shape->n * shape->k * shape->blocks;
    tally(wave, EVENT_mops_i8 + (in->event - EVENT_mfma_i8), operations / OPERATIONS_PER_MOP);
    return next(in);
}

#define ENTRY(name, kind, D, n, k, blocks, A, B)                                          \
    OPCODE(name, "v_mfma_" #name, EVENT_mfma_##kind, D, .handlers = {multiply, multiply}, \
           .matrix = {n, k, blocks, IN_##A, IN_##B})
#define MFMA(name, kind, D, n, k, blocks, A) ENTRY(name, kind, D, n, k, blocks, A, A)

MFMA(f32_32x32x1_2b_f32, f32, F32, 32, 1, 2, F32);
MFMA(f32_16x16x1_4b_f32, f32, F32, 16, 1, 4, F32);
MFMA(f32_4x4x1_16b_f32, f32, F32, 4, 1, 16, F32);
MFMA(f32_32x32x2_f32, f32, F32, 32, 2, 1, F32);
MFMA(f32_16x16x4_f32, f32, F32, 16, 4, 1, F32);
MFMA(f32_32x32x4_2b_f16, f16, F32, 32, 4, 2, F16);
MFMA(f32_16x16x4_4b_f16, f16, F32, 16, 4, 4, F16);
MFMA(f32_4x4x4_16b_f16, f16, F32, 4, 4, 16, F16);
MFMA(f32_32x32x8_f16, f16, F32, 32, 8, 1, F16);
MFMA(f32_16x16x16_f16, f16, F32, 16, 16, 1, F16);
MFMA(i32_32x32x4_2b_i8, i8, I32, 32, 4, 2, I8);
MFMA(i32_16x16x4_4b_i8, i8, I32, 16, 4, 4, I8);
MFMA(i32_4x4x4_16b_i8, i8, I32, 4, 4, 16, I8);
MFMA(f64_16x16x4_f64, f64, F64, 16, 4, 1, F64);
MFMA(f64_4x4x4_4b_f64, f64, F64, 4, 4, 4, F64);

MFMA(i32_32x32x8i8, i8, I32, 32, 8, 1, I8);
MFMA(i32_16x16x16i8, i8, I32, 16, 16, 1, I8);
MFMA(f32_32x32x2bf16, bf16, F32, 32, 2, 2, BF16);
MFMA(f32_16x16x2bf16, bf16, F32, 16, 2, 4, BF16);
MFMA(f32_4x4x2bf16, bf16, F32, 4, 2, 16, BF16);
MFMA(f32_32x32x4bf16, bf16, F32, 32, 4, 1, BF16);
MFMA(f32_16x16x8bf16, bf16, F32, 16, 8, 1, BF16);

MFMA(f32_16x16x8_xf32, xf32, F32, 16, 8, 1, XF32);
MFMA(f32_32x32x4_xf32, xf32, F32, 32, 4, 1, XF32);
MFMA(i32_32x32x16_i8, i8, I32, 32, 16, 1, I8);
MFMA(i32_16x16x32_i8, i8, I32, 16, 32, 1, I8);
MFMA(f32_32x32x4_2b_bf16, bf16, F32, 32, 4, 2, BF16);
MFMA(f32_16x16x4_4b_bf16, bf16, F32, 16, 4, 4, BF16);
MFMA(f32_4x4x4_16b_bf16, bf16, F32, 4, 4, 16, BF16);
MFMA(f32_32x32x8_bf16, bf16, F32, 32, 8, 1, BF16);
MFMA(f32_16x16x16_bf16, bf16, F32, 16, 16, 1, BF16);

MFMA(f32_16x16x32_f16, f16, F32, 16, 32, 1, F16);
MFMA(f32_32x32x16_f16, f16, F32, 32, 16, 1, F16);
MFMA(f32_16x16x32_bf16, bf16, F32, 16, 32, 1, BF16);
MFMA(f32_32x32x16_bf16, bf16, F32, 32, 16, 1, BF16);
MFMA(i32_16x16x64_i8, i8, I32, 16, 64, 1, I8);
MFMA(i32_32x32x32_i8, i8, I32, 32, 32, 1, I8);
MFMA(f32_16x16x128_f8f6f4, f8, F32, 16, 128, 1, BLOCKS);
MFMA(f32_32x32x64_f8f6f4, f8, F32, 32, 64, 1, BLOCKS);

#define BOTH_SHAPES(formats, A, B)                           \
    ENTRY(f32_16x16x32_##formats, f8, F32, 16, 32, 1, A, B); \
    ENTRY(f32_32x32x16_##formats, f8, F32, 32, 16, 1, A, B)
#define EIGHT_BIT(formats, A, B)              \
    BOTH_SHAPES(formats, A##_FNUZ, B##_FNUZ); \
    BOTH_SHAPES(formats##_ocp, A, B)

EIGHT_BIT(bf8_bf8, BF8, BF8);
EIGHT_BIT(bf8_fp8, BF8, FP8);
EIGHT_BIT(fp8_bf8, FP8, BF8);
EIGHT_BIT(fp8_fp8, FP8, FP8);
