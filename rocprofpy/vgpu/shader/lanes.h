/* Loops over lanes, written so that the compiler vectorizes them. */
#pragma once

#include "shader/wave.h"

#define INLINE static inline __attribute__((always_inline))

/* Rows are the same or disjoint, and a lane touches only its own element, so lanes are independent. */
#ifdef __clang__
#define INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define INDEPENDENT _Pragma("GCC ivdep") _Pragma("GCC unroll 8")
#endif

#define EACH_LANE(lane) INDEPENDENT for (size_t lane = 0; lane < LANES; lane++)
/* Masks are handled 32 lanes at a time, so that their bits are as wide as the lanes' values. */
#define EACH_BIT(bit) INDEPENDENT for (size_t bit = 0; bit < 32; bit++)
#define EACH_BUSY_LANE(lane, halves)                                        \
    for (size_t half_ = 0, end_ = 32 * (halves); half_ < end_; half_ += 32) \
    INDEPENDENT for (size_t lane = half_, bit_ = 0; bit_ < 32; lane++, bit_++)
#define EACH_ACTIVE_LANE(lane, lanes) \
    for (uint64_t rest_ = (lanes), lane; rest_ && (lane = __builtin_ctzll(rest_), true); rest_ &= rest_ - 1)

/* Compiles the inline function `name` twice: for every x86-64, and for those with AVX2. */
#define WITH_AVX2 __attribute__((target("avx2,fma,bmi,bmi2,popcnt")))
#define TWO_BUILDS(storage, type, name, parameters, arguments)         \
    storage type name##_baseline parameters { return name arguments; } \
    storage WITH_AVX2 type name##_avx2 parameters { return name arguments; }
#define BOTH_BUILDS(name) {name##_baseline, name##_avx2}

#define FOUR_BITS(first) 1u << (first), 2u << (first), 4u << (first), 8u << (first)
static const uint32_t BIT[32] = {FOUR_BITS(0),  FOUR_BITS(4),  FOUR_BITS(8),  FOUR_BITS(12),
                                 FOUR_BITS(16), FOUR_BITS(20), FOUR_BITS(24), FOUR_BITS(28)};

#define EIGHT_FROM(first) first, first + 1, first + 2, first + 3, first + 4, first + 5, first + 6, first + 7
static const uint32_t LANE[32] = {EIGHT_FROM(0), EIGHT_FROM(8), EIGHT_FROM(16), EIGHT_FROM(24)};

INLINE void fill_row(Row row, uint32_t value) {
    EACH_LANE(lane) row[lane] = value;
}

INLINE void copy_row(Row target, const Row source) {
    EACH_LANE(lane) target[lane] = source[lane];
}

INLINE void copy_lanes(Row target, const Row source, uint64_t lanes) {
    for (size_t first = 0; first < LANES; first += 32) {
        uint32_t bits = lanes >> first;
        if (!bits) continue;
        EACH_BIT(bit) {
            uint32_t taken = bits & BIT[bit] ? UINT32_MAX : 0;
            target[first + bit] = (source[first + bit] & taken) | (target[first + bit] & ~taken);
        }
    }
}

/* Those of `lanes` for which `condition`, an expression of `lane`, holds. */
#define THOSE_WHERE(lanes, lane, condition)                     \
    ({                                                          \
        uint64_t mask_ = 0, among_ = (lanes);                   \
        for (size_t first_ = 0; first_ < LANES; first_ += 32) { \
            if (!(uint32_t)(among_ >> first_)) continue;        \
            uint32_t bits_ = 0;                                 \
            EACH_BIT(bit_) {                                    \
                size_t lane = first_ + bit_;                    \
                bits_ |= BIT[bit_] & -(uint32_t)(condition);    \
            }                                                   \
            mask_ |= (uint64_t)bits_ << first_;                 \
        }                                                       \
        mask_ & among_;                                         \
    })
#define LANES_WHERE(lane, condition) THOSE_WHERE(ALL_LANES, lane, condition)

INLINE unsigned count_lanes(uint64_t lanes) { return __builtin_popcountll(lanes); }
