/* Floats of 4 to 16 bits, all converted by one rule. */
#pragma once

#include "shader/numbers.h"

// clang-format off
typedef enum {
    AS_FP8, AS_BF8, AS_FP6, AS_BF6, AS_FP4, /* the OCP's formats, numbered as matrix instructions do */
    AS_FP8_FNUZ, AS_BF8_FNUZ,               /* gfx942's, whose NaN takes the place of -0 */
    AS_F16, AS_BF16, AS_F32
} FloatFormat;
// clang-format on

/* Codes are without the sign. `infinity` is what an overflow gives, and above it lie NaNs. */
typedef struct {
    uint8_t bits, fraction_bits, bias;
    uint32_t largest, infinity, nan;
} FloatLayout;

static const FloatLayout FLOAT_LAYOUTS[] = {
    [AS_FP8] = {8, 3, 7, 0x7e, 0x7f, 0x7f},
    [AS_BF8] = {8, 2, 15, 0x7b, 0x7c, 0x7f},
    [AS_FP6] = {6, 3, 1, 0x1f, 0x1f, 0x1f},
    [AS_BF6] = {6, 2, 3, 0x1f, 0x1f, 0x1f},
    [AS_FP4] = {4, 1, 1, 0x7, 0x7, 0x7},
    [AS_FP8_FNUZ] = {8, 3, 8, 0x7f, 0x80, 0x80},
    [AS_BF8_FNUZ] = {8, 2, 16, 0x7f, 0x80, 0x80},
    [AS_F16] = {16, 10, 15, 0x7bff, 0x7c00, 0x7e00},
    [AS_BF16] = {16, 7, 127, 0x7f7f, 0x7f80, 0x7fc0},
    [AS_F32] = {32, 23, 127, 0x7f7fffff, 0x7f800000, 0x7fc00000},
};

INLINE double power_of_two(int exponent) { return double_from_bits((uint64_t)(exponent + 1023) << 52); }

/* Bits above the format's own are ignored. */
INLINE float float_from_small(uint32_t bits, FloatFormat format) {
    FloatLayout layout = FLOAT_LAYOUTS[format];
    uint32_t sign = 1u << (layout.bits - 1), code = bits & (sign - 1), one = 1u << layout.fraction_bits;
    int exponent = code >> layout.fraction_bits;
    double significand = (int32_t)((code & (one - 1)) + (exponent ? one : 0));
    float magnitude = significand * power_of_two(MAX(exponent, 1) - layout.bias - layout.fraction_bits);
    if (code > layout.largest) magnitude = code == layout.infinity && code != layout.nan ? INFINITY : NAN;
    if (layout.nan == sign && (bits & sign) && !code) return NAN;
    return bits & sign ? -magnitude : magnitude;
}

#define TO_NEAREST (-1.0)

/* `dither` in [0, 1) is added before truncating, unless it is TO_NEAREST. */
uint32_t small_from_double(double value, FloatFormat format, double dither, bool saturates);

/* A block's shared scale: a power of two, as the exponent field of a float would give it. */
INLINE double scale_from_byte(uint8_t byte) { return byte == 0xff ? NAN : power_of_two(byte - 127); }

/* The `count` bits of a lane's registers that start at `position`, with whatever lies above them. */
INLINE uint32_t bits_at(const Row *rows, unsigned lane, unsigned position, unsigned count) {
    unsigned word = position / 32, shift = position % 32;
    return rows[word][lane] >> shift | (shift + count > 32 ? rows[word + 1][lane] << (32 - shift) : 0);
}

/* For rows that start as zeros. `bits` has none above `count`. */
INLINE void add_bits_at(Row *rows, unsigned lane, unsigned position, unsigned count, uint32_t bits) {
    unsigned word = position / 32, shift = position % 32;
    rows[word][lane] |= bits << shift;
    if (shift + count > 32) rows[word + 1][lane] |= bits >> (32 - shift);
}
