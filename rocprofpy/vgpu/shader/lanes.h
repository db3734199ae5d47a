/* Loops over lanes, written so that the compiler vectorizes them. */
#pragma once

#include <xmmintrin.h>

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
#define EACH_ACTIVE_LANE(lane, lanes) \
    for (uint64_t rest_ = (lanes), lane; rest_ && (lane = __builtin_ctzll(rest_), true); rest_ &= rest_ - 1)

/* Compiles the inline function `name` twice: for every x86-64, and for those with AVX2. In the second, the
 * compiler knows what uses_avx2() returns. */
#define WITH_AVX2 __attribute__((target("avx2,fma,bmi,bmi2,popcnt")))
#define TWO_BUILDS(storage, type, name, parameters, arguments)         \
    storage type name##_baseline parameters { return name arguments; } \
    storage WITH_AVX2 type name##_avx2 parameters {                    \
        if (!uses_avx2()) __builtin_unreachable();                     \
        return name arguments;                                         \
    }
#define BEST_BUILD(name, ...) (uses_avx2() ? name##_avx2(__VA_ARGS__) : name##_baseline(__VA_ARGS__))
#define BOTH_BUILDS(name) {name##_baseline, name##_avx2}

#define FOUR_BITS(first) 1u << (first), 2u << (first), 4u << (first), 8u << (first)
static const uint32_t BIT[32] = {FOUR_BITS(0),  FOUR_BITS(4),  FOUR_BITS(8),  FOUR_BITS(12),
                                 FOUR_BITS(16), FOUR_BITS(20), FOUR_BITS(24), FOUR_BITS(28)};

typedef uint32_t Eight __attribute__((vector_size(32), aligned(4)));
#define EIGHT_AT(words) (*(Eight *)(words))
#define FIRST_EIGHT ((Eight){0, 1, 2, 3, 4, 5, 6, 7})

#ifdef __clang__
#define REORDERED(eight, order) __builtin_shufflevector(eight, order)
#else
#define REORDERED(eight, order) __builtin_shuffle(eight, order)
#endif

static inline WITH_AVX2 uint32_t signs_with_avx2(const uint32_t *words) {
    return __builtin_ia32_movmskps256((float __attribute__((vector_size(32))))EIGHT_AT(words));
}

/* The top bits of eight words. */
INLINE uint32_t signs_of_eight(const uint32_t *words) {
    if (uses_avx2()) return signs_with_avx2(words);
    return _mm_movemask_ps(_mm_loadu_ps((const float *)words)) |
           _mm_movemask_ps(_mm_loadu_ps((const float *)words + 4)) << 4;
}

INLINE uint32_t signs_of_half(const uint32_t words[32]) {
    return signs_of_eight(words) | signs_of_eight(words + 8) << 8 | signs_of_eight(words + 16) << 16 |
           signs_of_eight(words + 24) << 24;
}

/* Whether `count` offsets, a multiple of 8, rise by `step` without wrapping. */
INLINE bool are_spaced_by(const uint32_t *offsets, size_t count, uint32_t step) {
    uint32_t first = offsets[0];
    if (offsets[count - 1] - (uint64_t)first != (count - 1) * step) return false;
    Eight differences = {0};
#pragma GCC unroll 8
    for (uint32_t lane = 0; lane < count; lane += 8)
        differences |= (EIGHT_AT(offsets + lane) - first) ^ (FIRST_EIGHT + lane) * step;
    Eight are_equal = (Eight)(differences == 0);
    return signs_of_eight((const uint32_t *)&are_equal) == 0xff;
}

INLINE void fill_row(Row row, uint32_t value) {
    EACH_LANE(lane) row[lane] = value;
}

INLINE void copy_row(Row target, const Row source) {
    EACH_LANE(lane) target[lane] = source[lane];
}

/* For half a wave. It may read all 32 words of both, and write back those that it does not change. */
INLINE void copy_half(uint32_t *target, const uint32_t *source, uint32_t lanes) {
    if (lanes == UINT32_MAX) {
        EACH_BIT(bit) target[bit] = source[bit];
    } else if (lanes) {
        EACH_BIT(bit) {
            uint32_t taken = lanes & BIT[bit] ? UINT32_MAX : 0;
            target[bit] = (source[bit] & taken) | (target[bit] & ~taken);
        }
    }
}

INLINE void copy_lanes(Row target, const Row source, uint64_t lanes) {
    copy_half(target, source, lanes);
    copy_half(target + 32, source + 32, lanes >> 32);
}

/* Those of `lanes` for which `condition`, an expression of `lane`, holds. */
#define THOSE_WHERE(lanes, lane, condition)                     \
    ({                                                          \
        uint64_t mask_ = 0, among_ = (lanes);                   \
        for (size_t first_ = 0; first_ < LANES; first_ += 32) { \
            if (!(uint32_t)(among_ >> first_)) continue;        \
            _Alignas(32) uint32_t holds_[32];                   \
            EACH_BIT(bit_) {                                    \
                size_t lane = first_ + bit_;                    \
                holds_[bit_] = -(uint32_t)(condition);          \
            }                                                   \
            mask_ |= (uint64_t)signs_of_half(holds_) << first_; \
        }                                                       \
        mask_ & among_;                                         \
    })
#define LANES_WHERE(lane, condition) THOSE_WHERE(ALL_LANES, lane, condition)

INLINE unsigned count_lanes(uint64_t lanes) { return __builtin_popcountll(lanes); }
