/* Matrix fused multiply-add. These ignore EXEC. */
#include "shader/isa/matrix.h"

#include "shader/isa/block_matrices.h"
#include "shader/isa/small_floats.h"
#include "shader/isa/types.h"
#include "shader/vector_unit.h"

enum { MOST_INPUTS = 2048, MOST_RESULT_REGISTERS = 32, OPERATIONS_PER_MOP = 512 };

/* One value for each lane. Doubles hold every product of narrower formats exactly. */
typedef double Values[LANES];

INLINE double double_in(const Row *rows, size_t lane) { return F64_from(rows[0][lane], rows[1][lane]); }

INLINE void read_item(Values values, const Row *rows, MatrixFormat format, unsigned item) {
    static const FloatFormat SMALL[] = {
        [IN_FP8] = AS_FP8, [IN_BF8] = AS_BF8, [IN_FP8_FNUZ] = AS_FP8_FNUZ, [IN_BF8_FNUZ] = AS_BF8_FNUZ};
    unsigned byte = item * bytes_of_format(format), shift = byte % 4 * 8;
    const uint32_t *words = rows[byte / 4];
#define READ(value)                                                     \
    for (size_t lane = 0; lane < LANES; lane++) values[lane] = (value); \
    return
    switch (format) {
    case IN_I8: READ((int8_t)(words[lane] >> shift));
    case IN_F16: READ(float_from_half(words[lane] >> shift));
    case IN_BF16: READ(float_from_bfloat(words[lane] >> shift));
    case IN_XF32: READ(float_from_bits(words[lane] & 0xffffe000));
    case IN_F32: READ(float_from_bits(words[lane]));
    case IN_F64: READ(double_in(rows, lane));
    default: READ(float_from_small(words[lane] >> shift, SMALL[format]));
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

INLINE unsigned items_per_lane(const MatrixShape *shape) {
    return shape->n * shape->k * shape->blocks / LANES;
}

/* Unpacks A or B as values[k % items_per_lane][lane]. The lanes go by row or column, then block, then the
 * rest of k. */
INLINE void unpack(const Wave *wave, const Instruction *in, bool is_b, Values *values) {
    const MatrixShape *shape = &in->opcode->matrix;
    unsigned items = items_per_lane(shape);
    if (shape->a_format == IN_BLOCKS) {
        double by_row[MOST_INPUTS], *value = by_row;
        unpack_blocks(wave, in, is_b, by_row);
        for (unsigned i = 0; i < shape->n; i++)
            for (unsigned lane = i; lane < LANES; lane += shape->n)
                for (unsigned item = 0; item < items; item++) values[item][lane] = *value++;
        return;
    }
    for (unsigned item = 0; item < items; item++) {
        read_item(values[item], &wave->v[in->sources[is_b].index], is_b ? shape->b_format : shape->a_format,
                  item);
        if (!in->lane_pattern) continue;
        Values own;
        memcpy(own, values[item], sizeof own);
        /* For f64 the BLGP field negates. */
        for (unsigned lane = 0; lane < LANES; lane++)
            values[item][lane] = shape->a_format == IN_F64
                                     ? (in->lane_pattern >> is_b & 1 ? -own[lane] : own[lane])
                                     : own[is_b ? lane_of_b(in->lane_pattern, lane) : lane];
    }
}

typedef struct {
    unsigned block, row;
} Position;

/* Which row of the result the `group`th n lanes hold as their `item`th. */
INLINE Position position_of(const MatrixShape *shape, unsigned n, unsigned group, unsigned item) {
    unsigned groups = LANES / n;
    if (shape->a_format == IN_F64)
        return n == 4 ? (Position){group % 4, group / 4} : (Position){0, item * 4 + group};
    if (n == 4) return (Position){group, item};
    unsigned per_block = n / groups;
    return (Position){item / per_block, item % per_block / 4 * 4 * groups + group * 4 + item % 4};
}

INLINE void read_addends(const Wave *wave, const Instruction *in, unsigned row, Values sums) {
    const Operand *addend = &in->sources[2];
    Type type = in->opcode->result_type;
    _Alignas(32) Row spread[2];
    if (!addend->is_vector) {
        fill_row(spread[0], scalar32(wave, addend));
        fill_row(spread[1], scalar64(wave, addend) >> 32);
    }
    const Row *rows = addend->is_vector ? &wave->v[addend->index + row] : spread;
    if (type == F32)
        EACH_LANE(lane) sums[lane] = float_from_bits(rows[0][lane]);
    if (type == I32)
        EACH_LANE(lane) sums[lane] = (int32_t)rows[0][lane];
    if (type == F64)
        EACH_LANE(lane) sums[lane] = in->lane_pattern & 4 ? -double_in(rows, lane) : double_in(rows, lane);
}

/* f32 and f64 products are fused one by one. Narrower ones are exact, and are summed before rounding. */
INLINE void accumulate(const Instruction *in, const Values *a, const Values *b, Position at, size_t n,
                       double *restrict sums) {
    const MatrixShape *shape = &in->opcode->matrix;
    unsigned shared =
        shape->a_format == IN_F64 || shape->a_format == IN_BLOCKS ? 0 : (1 << in->broadcast_size) - 1;
    size_t in_a = at.row + n * ((at.block & ~shared) | (in->broadcast_block & shared)),
           items = items_per_lane(shape);
    for (size_t first = 0; first < LANES; first += n * shape->blocks) {
        for (size_t item = 0; item < items; item++) {
            double factor = a[item][(first + in_a) % LANES];
            const double *row = &b[item][first + n * at.block];
            if (shape->a_format == IN_F32)
                for (size_t i = 0; i < n; i++) sums[i] = fmaf(factor, row[i], sums[i]);
            else if (shape->a_format == IN_F64)
                for (size_t i = 0; i < n; i++) sums[i] = fma(factor, row[i], sums[i]);
            else INDEPENDENT for (size_t i = 0; i < n; i++) sums[i] += factor * row[i];
        }
    }
}

INLINE void accumulate_item(const Instruction *in, const Values *a, const Values *b, unsigned item, size_t n,
                            Values sums) {
    for (size_t group = 0; group < LANES / n; group++)
        accumulate(in, a, b, position_of(&in->opcode->matrix, n, group, item), n, sums + group * n);
}

INLINE const Instruction *multiply(Wave *wave, const Instruction *in) {
    const MatrixShape *shape = &in->opcode->matrix;
    Type type = in->opcode->result_type;
    _Alignas(32) Values a[MOST_INPUTS / LANES], b[MOST_INPUTS / LANES], sums;
    unpack(wave, in, false, a);
    unpack(wave, in, true, b);
    _Alignas(32) Row result[MOST_RESULT_REGISTERS];
    for (unsigned row = 0, item = 0; row < in->target_registers; row += registers_of(type), item++) {
        read_addends(wave, in, row, sums);
        if (shape->n == 32) accumulate_item(in, a, b, item, 32, sums);
        else if (shape->n == 16) accumulate_item(in, a, b, item, 16, sums);
        else accumulate_item(in, a, b, item, 4, sums);
        if (type == F32)
            EACH_LANE(lane) result[row][lane] = bits_of_float(sums[lane]);
        if (type == I32)
            EACH_LANE(lane) result[row][lane] = (int64_t)sums[lane];
        if (type == F64)
            EACH_LANE(lane) {
                result[row][lane] = F64_bits(sums[lane]).low;
                result[row + 1][lane] = F64_bits(sums[lane]).high;
            }
    }
    memcpy(&wave->v[in->target], result, in->target_registers * sizeof(Row));
    count_active_lanes(wave);
    unsigned operations = 2 * shape->n * shape->n * shape->k * shape->blocks;
    tally(wave, EVENT_mops_i8 + (in->event - EVENT_mfma_i8), operations / OPERATIONS_PER_MOP);
    return next(in);
}
HANDLER_BUILDS(static, multiply)

#define ENTRY(name, kind, D, n, k, blocks, A, B)                                           \
    OPCODE(name, "v_mfma_" #name, EVENT_mfma_##kind, D, .handlers = BOTH_BUILDS(multiply), \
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
