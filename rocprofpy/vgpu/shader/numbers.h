/* Number formats, and small operations that several instruction families share. */
#pragma once

#include <math.h>

#include "fault.h"
#include "shader/lanes.h"

#define REINTERPRET(name, from, to)             \
    INLINE to name(from value) {                \
        to result;                              \
        memcpy(&result, &value, sizeof result); \
        return result;                          \
    }
REINTERPRET(float_from_bits, uint32_t, float)
REINTERPRET(bits_of_float, float, uint32_t)
REINTERPRET(double_from_bits, uint64_t, double)
REINTERPRET(bits_of_double, double, uint64_t)

#define CLAMP(value, low, high) MIN(MAX(value, low), high)

INLINE float float_from_half(uint16_t half) {
    uint32_t magnitude = (half & 0x7fff) << 13;
    uint32_t finite = bits_of_float(float_from_bits(magnitude) * 0x1p112f);
    return float_from_bits((magnitude >= 0x0f800000 ? magnitude | 0x7f800000 : finite) | (half & 0x8000u)
                                                                                             << 16);
}

/* Adding a large enough power of two lets the host round, in the current mode, at f16's last bit. */
INLINE uint32_t half_from_float(float value) {
    uint32_t bits = bits_of_float(value), sign = bits & 0x80000000;
    uint32_t exponent = CLAMP(bits & 0x7f800000, 0x38800000u, 0x47800000u);
    float large = float_from_bits(sign | (exponent + (13 << 23)));
    float rounded = fabsf((value + large) - large);
    /* The overflow is the host's too, since some rounding modes stop at the largest finite value. */
    float limited = fabsf(copysignf(rounded, value) * 0x1p112f);
    uint32_t finite = bits_of_float(MIN(rounded, 65504.0f) * 0x1p-112f) >> 13;
    uint32_t magnitude = value != value        ? 0x7e00 | (bits >> 13 & 0x1ff)
                         : limited == INFINITY ? 0x7c00
                                               : finite;
    return sign >> 16 | magnitude;
}

INLINE float float_from_bfloat(uint32_t bits) { return float_from_bits(bits << 16); }

INLINE uint32_t bfloat_from_float(float value) {
    uint32_t bits = bits_of_float(value);
    return value != value ? bits >> 16 | 0x40 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

/* Narrows so that rounding the result again, to f16, gives what rounding `value` directly would. */
INLINE float narrow_to_odd(double value) {
    uint64_t bits = bits_of_double(value), dropped = (1ull << 29) - 1;
    return double_from_bits((bits & ~dropped) | ((bits & dropped) + dropped) >> 29 << 29);
}

INLINE float flush_denormal(float value) {
    uint32_t bits = bits_of_float(value);
    return float_from_bits(bits & 0x7f800000 ? bits : bits & 0x80000000);
}

INLINE uint64_t reverse_bits(uint64_t value) {
    value = (value & 0x5555555555555555) << 1 | (value >> 1 & 0x5555555555555555);
    value = (value & 0x3333333333333333) << 2 | (value >> 2 & 0x3333333333333333);
    value = (value & 0x0f0f0f0f0f0f0f0f) << 4 | (value >> 4 & 0x0f0f0f0f0f0f0f0f);
    return __builtin_bswap64(value);
}

/* These give -1 when there is no such bit. */
INLINE int lowest_set_bit(uint64_t value) { return value ? __builtin_ctzll(value) : -1; }

INLINE int leading_zeroes(uint64_t value, int width) {
    return value ? __builtin_clzll(value) - (64 - width) : -1;
}

INLINE int leading_sign_bits(int64_t value, int width) {
    return leading_zeroes(value < 0 ? ~value : value, width);
}

/* A NaN loses to a number, and -0 is less than +0. */
#define MIN_AND_MAX(type)                                                    \
    INLINE type min_##type(type a, type b) {                                 \
        type both = type##_from_bits(bits_of_##type(a) | bits_of_##type(b)); \
        return a == b ? both : ((a < b) | (b != b)) ? a : b;                 \
    }                                                                        \
    INLINE type max_##type(type a, type b) {                                 \
        type both = type##_from_bits(bits_of_##type(a) & bits_of_##type(b)); \
        return a == b ? both : ((a > b) | (b != b)) ? a : b;                 \
    }
MIN_AND_MAX(float)
MIN_AND_MAX(double)
