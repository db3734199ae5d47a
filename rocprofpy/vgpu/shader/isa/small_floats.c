/* Conversions to and from floats of 8 bits and fewer, and the others that pack, scale or round at random. */
#include "shader/isa/small_floats.h"

#include "shader/isa/vector.h"
#include "shader/vector_unit.h"

uint32_t small_from_double(double value, FloatFormat format, double dither, bool saturates) {
    const FloatLayout *layout = &FLOAT_LAYOUTS[format];
    uint32_t sign_bit = 1u << (layout->bits - 1), sign = signbit(value) ? sign_bit : 0;
    if (value != value) return sign | layout->nan;
    double magnitude = MIN(fabs(value), 0x1p200);
    int lowest = 1 - layout->bias, exponent = MAX((int)(bits_of_double(magnitude) >> 52) - 1023, lowest);
    double steps = magnitude * power_of_two(layout->fraction_bits - exponent);
    uint64_t code = ((uint64_t)(exponent - lowest) << layout->fraction_bits) +
                    (int64_t)(dither == TO_NEAREST ? (steps + 0x1p52) - 0x1p52 : steps + dither);
    /* The mode that limits an overflow leaves a true infinity alone in 16 bits and more. */
    if (code > layout->largest)
        code = saturates && (layout->bits <= 8 || isfinite(value)) ? layout->largest : layout->infinity;
    return code || layout->nan != sign_bit ? sign | code : 0;
}

enum { SCALED = 1, AT_RANDOM = 2, TWO_SOURCES = 4, MOST_REGISTERS = 32 };

/* The sources are the values, which two of them take turns to give, then the random bits and the scale. */
typedef struct {
    FloatFormat to, from;
    unsigned count, traits;
} Conversion;

INLINE uint32_t next_random(uint32_t bits) { return bits << 1 ^ (bits >> 31 ? 197 : 0); }

static uint32_t source_bits(const Wave *wave, const Operand *source, unsigned lane, unsigned position,
                            unsigned count) {
    return source->is_vector ? bits_at(&wave->v[source->index], lane, position, count)
                             : scalar64(wave, source) >> position % 64;
}

/* What is less than a register lies in the part of it that op_sel names. */
static unsigned place_of_part(unsigned bits, unsigned byte, unsigned half) {
    return bits == 8 ? byte * 8 : bits == 16 ? half * 16 : 0;
}

static double element_of(const Wave *wave, const Instruction *in, Conversion how, unsigned lane,
                         unsigned index) {
    unsigned sources = how.traits & TWO_SOURCES ? 2 : 1, bits = FLOAT_LAYOUTS[how.from].bits;
    const Operand *source = &in->sources[index % sources];
    unsigned first = place_of_part(bits * how.count / sources, in->immediate & 3, in->immediate & 1);
    uint32_t code = source_bits(wave, source, lane, first + index / sources * bits, bits);
    double value = how.from == AS_F32 ? float_from_bits(code) : float_from_small(code, how.from);
    value = source->modifiers & ABSOLUTE ? fabs(value) : value;
    return source->modifiers & NEGATE ? -value : value;
}

/* The random bits line up with those that are dropped: on gfx942 their lowest do, and later their highest. */
static double dither_from(uint32_t random, FloatFormat format) {
    bool is_older = format == AS_FP8_FNUZ || format == AS_BF8_FNUZ;
    return (random << (is_older ? 9 + FLOAT_LAYOUTS[format].fraction_bits : 0)) * 0x1p-32;
}

static void convert_lane(const Wave *wave, const Instruction *in, Conversion how, unsigned lane,
                         Row *result) {
    const Operand *following = &in->sources[how.traits & TWO_SOURCES ? 2 : 1];
    uint32_t random = how.traits & AT_RANDOM ? source_bits(wave, following++, lane, 0, 32) : 0;
    double scale = how.traits & SCALED ? scale_from_byte(source_bits(wave, following, lane, 0, 32) >> 23) : 1;
    unsigned bits = FLOAT_LAYOUTS[how.to].bits;
    if (bits < FLOAT_LAYOUTS[how.from].bits) scale = 1 / scale;
    bool saturates = (wave->mode & MODE_LIMIT_OVERFLOW) && how.to != AS_F32;
    for (unsigned index = 0; index < how.count; index++, random = next_random(random)) {
        double dither = how.traits & AT_RANDOM ? dither_from(random, how.to) : TO_NEAREST;
        double value = element_of(wave, in, how, lane, index) * scale;
        add_bits_at(result, lane, index * bits, bits, small_from_double(value, how.to, dither, saturates));
    }
}

static const Instruction *convert(Wave *wave, const Instruction *in, Conversion how) {
    Row result[MOST_REGISTERS];
    memset(result, 0, in->target_registers * sizeof(Row));
    EACH_ACTIVE_LANE(lane, active_lanes(wave)) convert_lane(wave, in, how, lane, result);
    unsigned bits = FLOAT_LAYOUTS[how.to].bits * how.count;
    if (bits < 32) {
        unsigned place = place_of_part(bits, in->immediate >> 2, in->immediate >> 3);
        uint32_t kept = ~(((1u << bits) - 1) << place);
        EACH_LANE(lane) result[0][lane] = result[0][lane] << place | (wave->v[in->target][lane] & kept);
    }
    for (unsigned row = 0; row < in->target_registers; row++)
        copy_lanes(wave->v[in->target + row], result[row], active_lanes(wave));
    count_active_lanes(wave);
    return next(in);
}

/* After the formats, their number and the traits come the types of the result and the sources. */
#define CONVERSION(name, to, from, count, traits, ...)                              \
    SPECIAL(name, cvt | (AS_##from == AS_BF16 ? BFLOAT_SOURCES : 0), __VA_ARGS__) { \
        return convert(wave, in, (Conversion){AS_##to, AS_##from, count, traits});  \
    }

INLINE Halves two_floats(uint32_t bytes, FloatFormat format) {
    return (Halves){bits_of_float(float_from_small(bytes, format)),
                    bits_of_float(float_from_small(bytes >> 8, format))};
}

#define UNSCALED(name, suffix, FORMAT)                                                            \
    UNARY(v_cvt_f32_##name##suffix, cvt | FROM_BYTE, F32, U32, float_from_small(a, AS_##FORMAT)); \
    UNARY(v_cvt_pk_f32_##name##suffix, cvt, B64, U16, two_floats(a, AS_##FORMAT));                \
    CONVERSION(v_cvt_pk_##name##_f32##suffix, FORMAT, F32, 2, TWO_SOURCES, U32, F32, F32)         \
    CONVERSION(v_cvt_sr_##name##_f32##suffix, FORMAT, F32, 1, AT_RANDOM, U32, F32, U32)

UNSCALED(fp8, , FP8_FNUZ)
UNSCALED(bf8, , BF8_FNUZ)
UNSCALED(fp8, _ocp, FP8)
UNSCALED(bf8, _ocp, BF8)

UNARY(v_cvt_f32_bf16, cvt | BFLOAT_SOURCES, F32, U16, float_from_bits(a << 16));
BINARY(v_cvt_pk_bf16_f32, cvt, U32, F32, F32, bfloat_from_float(a) | bfloat_from_float(b) << 16);
CONVERSION(v_cvt_pk_f16_f32, F16, F32, 2, TWO_SOURCES, U32, F32, F32)
CONVERSION(v_cvt_sr_f16_f32, F16, F32, 1, AT_RANDOM, U32, F32, U32)
CONVERSION(v_cvt_sr_bf16_f32, BF16, F32, 1, AT_RANDOM, U32, F32, U32)
OP1(v_prng_b32, valu_other, U32, next_random(a));

/* The scale is the last source. */
#define WITH_SCALE(name, to, from, count, traits, ...) \
    CONVERSION(v_cvt_scalef32_##name, to, from, count, SCALED | traits, __VA_ARGS__, F32)

/* Between a pair of 8 or 4 bits each and wider ones. */
#define PAIRS(name, FORMAT)                                                 \
    WITH_SCALE(pk_##name##_f32, FORMAT, F32, 2, TWO_SOURCES, U32, F32, F32) \
    WITH_SCALE(pk_##name##_f16, FORMAT, F16, 2, 0, U32, PAIR)               \
    WITH_SCALE(pk_##name##_bf16, FORMAT, BF16, 2, 0, U32, PAIR)             \
    WITH_SCALE(pk_f32_##name, F32, FORMAT, 2, 0, B64, U32)                  \
    WITH_SCALE(pk_f16_##name, F16, FORMAT, 2, 0, U32, U32)                  \
    WITH_SCALE(pk_bf16_##name, BF16, FORMAT, 2, 0, U32, U32)

#define SINGLES(name, FORMAT)                                               \
    WITH_SCALE(sr_##name##_f32, FORMAT, F32, 1, AT_RANDOM, U32, F32, U32)   \
    WITH_SCALE(sr_##name##_f16, FORMAT, F16, 1, AT_RANDOM, U32, F16, U32)   \
    WITH_SCALE(sr_##name##_bf16, FORMAT, BF16, 1, AT_RANDOM, U32, U16, U32) \
    WITH_SCALE(f32_##name, F32, FORMAT, 1, 0, U32, U32)                     \
    WITH_SCALE(f16_##name, F16, FORMAT, 1, 0, U32, U32)

#define BLOCKS_OF(name, FORMAT, wide, WIDE, REGISTERS)                                     \
    WITH_SCALE(sr_pk32_##name##_##wide, FORMAT, WIDE, 32, AT_RANDOM, B192, REGISTERS, U32) \
    WITH_SCALE(pk32_##wide##_##name, WIDE, FORMAT, 32, 0, REGISTERS, B192)

#define SIX_BITS(name, FORMAT)                                                      \
    WITH_SCALE(2xpk16_##name##_f32, FORMAT, F32, 32, TWO_SOURCES, B192, B512, B512) \
    WITH_SCALE(pk32_##name##_f16, FORMAT, F16, 32, 0, B192, B512)                   \
    WITH_SCALE(pk32_##name##_bf16, FORMAT, BF16, 32, 0, B192, B512)                 \
    BLOCKS_OF(name, FORMAT, f32, F32, B1024)                                        \
    BLOCKS_OF(name, FORMAT, f16, F16, B512)                                         \
    BLOCKS_OF(name, FORMAT, bf16, BF16, B512)

PAIRS(fp8, FP8)
PAIRS(bf8, BF8)
PAIRS(fp4, FP4)
SINGLES(fp8, FP8)
SINGLES(bf8, BF8)
SIX_BITS(fp6, FP6)
SIX_BITS(bf6, BF6)
WITH_SCALE(sr_pk_fp4_f32, FP4, F32, 2, AT_RANDOM, U32, B64, U32)
WITH_SCALE(sr_pk_fp4_f16, FP4, F16, 2, AT_RANDOM, U32, PAIR, U32)
WITH_SCALE(sr_pk_fp4_bf16, FP4, BF16, 2, AT_RANDOM, U32, PAIR, U32)
