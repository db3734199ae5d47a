/* A Radeon's matrix multiply-add, D = A B + C, of 16 x K by K x 16. It ignores EXEC. */
#include "shader/isa/wmma.h"

#include "shader/isa/small_floats.h"
#include "shader/isa/types.h"
#include "shader/vector_unit.h"

enum { SIZE = WMMA_SIZE, MOST_K = 32, OPERATIONS_PER_MOP = 512 };

/* One value for each row of A, or each column of B or D. Doubles hold every product exactly. */
typedef double Line[SIZE];

/* For integers the neg bit says that they are signed. For 16-bit floats there is one for each half of a word.
 */
INLINE void read_line(Line line, const uint32_t *words, unsigned position, WmmaFormat format,
                      unsigned modifiers) {
    unsigned spare = 32 - bits_of_element(format);
    uint32_t sign = modifiers & (position ? NEGATE_HIGH : NEGATE) ? 0x8000 : 0;
    for (unsigned i = 0; format <= OF_INT8 && i < SIZE; i++) {
        uint32_t top = words[i] << (spare - position);
        line[i] = modifiers & NEGATE ? (int32_t)top >> spare : (int32_t)(top >> spare);
    }
    for (unsigned i = 0; format == OF_FP8 && i < SIZE; i++)
        line[i] = float_from_small(words[i] >> position, AS_FP8);
    for (unsigned i = 0; format == OF_BF8 && i < SIZE; i++)
        line[i] = float_from_small(words[i] >> position, AS_BF8);
    for (unsigned i = 0; format == OF_F16 && i < SIZE; i++)
        line[i] = float_from_half(words[i] >> position ^ sign);
    for (unsigned i = 0; format == OF_BF16 && i < SIZE; i++)
        line[i] = float_from_bfloat(words[i] >> position ^ sign);
}

/* A and B are laid out alike, so the order in which K is taken does not matter. */
INLINE void unpack(const Wave *wave, const Operand *source, WmmaFormat format, unsigned k, Line *lines) {
    unsigned bits = bits_of_element(format);
    for (unsigned word = 0; word < k * bits / 32; word++) {
        const uint32_t *words =
            &wave->v[source->index + word % source->registers][word / source->registers * SIZE];
        for (unsigned position = 0; position < 32; position += bits)
            read_line(*lines++, words, position, format, source->modifiers);
    }
}

/* Where a row of C and D is: in 16 lanes of a register, and in which half if its elements have 16 bits. */
typedef struct {
    unsigned index, first_lane, position;
} Place;

INLINE Place place_of_row(const Instruction *in, Generation generation, unsigned row) {
    unsigned groups = in->lanes / SIZE, item = row % (SIZE / groups);
    if (generation == GFX11) {
        bool is_high = is_16_bit(in->opcode->result_type) && in->target_select == WORD_1;
        return (Place){row / groups, row % groups * SIZE, is_high * 16};
    }
    unsigned first_lane = row / 8 * SIZE + (in->lanes == LANES ? row / 4 % 2 * 32 : 0);
    return wmma_packs_results(in->opcode, generation) ? (Place){item / 2, first_lane, item % 2 * 16}
                                                      : (Place){item, first_lane, 0};
}

/* Here neg_hi takes the absolute value. A result of type U16 is bf16. */
INLINE void read_addends(const Wave *wave, const Instruction *in, Place place, Line line) {
    const Operand *source = &in->sources[2];
    Type type = in->opcode->result_type;
    uint32_t sign = is_16_bit(type) ? 0x8000 : 0x80000000, bits[SIZE];
    uint32_t kept = source->modifiers & NEGATE_HIGH ? ~sign : UINT32_MAX,
             flipped = source->modifiers & NEGATE ? sign : 0;
    for (unsigned i = 0; !source->is_vector && i < SIZE; i++) bits[i] = scalar32(wave, source);
    for (unsigned i = 0; source->is_vector && i < SIZE; i++)
        bits[i] = wave->v[source->index + place.index][place.first_lane + i] >> place.position;
    for (unsigned i = 0; type == I32 && i < SIZE; i++) line[i] = (int32_t)bits[i];
    for (unsigned i = 0; i < SIZE; i++) bits[i] = (bits[i] & kept) ^ flipped;
    for (unsigned i = 0; type == F32 && i < SIZE; i++) line[i] = float_from_bits(bits[i]);
    for (unsigned i = 0; type == F16 && i < SIZE; i++) line[i] = float_from_half(bits[i]);
    for (unsigned i = 0; type == U16 && i < SIZE; i++) line[i] = float_from_bfloat(bits[i]);
}

INLINE void write_results(Wave *wave, const Instruction *in, Place place, const Line line) {
    uint32_t *words = &wave->v[in->target + place.index][place.first_lane];
    Type type = in->opcode->result_type;
    for (unsigned i = 0; type == F32 && i < SIZE; i++) words[i] = bits_of_float(line[i]);
    for (unsigned i = 0; type == I32 && i < SIZE; i++)
        words[i] = (int64_t)(in->clamps ? CLAMP(line[i], INT32_MIN, INT32_MAX) : line[i]);
    for (unsigned i = 0; is_16_bit(type) && i < SIZE; i++) {
        float value = narrow_to_odd(line[i]);
        uint32_t bits = type == F16 ? half_from_float(value) : bfloat_from_float(value);
        words[i] = (words[i] & ~(0xffffu << place.position)) | bits << place.position;
    }
}

INLINE const Instruction *multiply(Wave *wave, const Instruction *in) {
    const MatrixShape *shape = &in->opcode->matrix;
    Generation generation = wave->gpu->description.chip->instructions->generation;
    _Alignas(32) Line a[MOST_K], b[MOST_K], sums[SIZE];
    unpack(wave, &in->sources[0], shape->a_format, shape->k, a);
    unpack(wave, &in->sources[1], shape->b_format, shape->k, b);
    for (unsigned row = 0; row < SIZE; row++) {
        read_addends(wave, in, place_of_row(in, generation, row), sums[row]);
        for (unsigned k = 0; k < shape->k; k++)
            INDEPENDENT for (unsigned i = 0; i < SIZE; i++) sums[row][i] += a[k][row] * b[k][i];
    }
    for (unsigned row = 0; row < SIZE; row++)
        write_results(wave, in, place_of_row(in, generation, row), sums[row]);
    count_active_lanes(wave);
    tally(wave, EVENT_mops_i8 + (in->event - EVENT_mfma_i8), 2 * SIZE * SIZE * shape->k / OPERATIONS_PER_MOP);
    return next(in);
}
HANDLER_BUILDS(static, multiply)

#define ENTRY(name, kind, D, k, A, B)                                                      \
    OPCODE(name, "v_wmma_" #name, EVENT_mfma_##kind, D, .handlers = BOTH_BUILDS(multiply), \
           .matrix = {SIZE, k, 1, OF_##A, OF_##B})

ENTRY(f32_16x16x16_f16, f16, F32, 16, F16, F16);
ENTRY(f16_16x16x16_f16, f16, F16, 16, F16, F16);
ENTRY(f32_16x16x16_bf16, bf16, F32, 16, BF16, BF16);
ENTRY(bf16_16x16x16_bf16, bf16 | BFLOAT_SOURCES, U16, 16, BF16, BF16);
ENTRY(i32_16x16x16_iu8, i8, I32, 16, INT8, INT8);
ENTRY(i32_16x16x16_iu4, i8, I32, 16, INT4, INT4);
ENTRY(i32_16x16x32_iu4, i8, I32, 32, INT4, INT4);
ENTRY(f32_16x16x16_fp8_fp8, f8, F32, 16, FP8, FP8);
ENTRY(f32_16x16x16_fp8_bf8, f8, F32, 16, FP8, BF8);
ENTRY(f32_16x16x16_bf8_fp8, f8, F32, 16, BF8, FP8);
ENTRY(f32_16x16x16_bf8_bf8, f8, F32, 16, BF8, BF8);
