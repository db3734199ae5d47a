/* The atomic operations that LDS and global memory share. 32-bit values arrive zero-extended. */
#pragma once

#include "shader/isa/types.h"

#define COMBINE(name, ...)                                                                            \
    static inline uint64_t atomic_##name(UNUSED uint64_t old, uint64_t data, UNUSED uint64_t extra) { \
        return __VA_ARGS__;                                                                           \
    }

INLINE uint32_t add_halfs(uint32_t a, uint32_t b) {
    return half_from_float(float_from_half(a) + float_from_half(b));
}

INLINE uint32_t add_bfloats(uint32_t a, uint32_t b) {
    return bfloat_from_float(float_from_bfloat(a) + float_from_bfloat(b));
}

COMBINE(swap, data)
COMBINE(cmpswap, old == extra ? data : old)
COMBINE(cmpswap_f32, float_from_bits(old) == float_from_bits(extra) ? data : old)
COMBINE(cmpswap_f64, double_from_bits(old) == double_from_bits(extra) ? data : old)
COMBINE(add, old + data)
COMBINE(sub, old - data)
COMBINE(sub_clamp, old - MIN(old, data))
COMBINE(cond_sub, old >= data ? old - data : old)
COMBINE(and, (old & data))
COMBINE(or, old | data)
COMBINE(xor, old ^ data)
COMBINE(inc, old >= data ? 0 : old + 1)
COMBINE(dec, old == 0 || old > data ? data : old - 1)
COMBINE(umin, MIN(old, data))
COMBINE(umax, MAX(old, data))
COMBINE(min_i32, MIN((int32_t)old, (int32_t)data))
COMBINE(max_i32, MAX((int32_t)old, (int32_t)data))
COMBINE(min_i64, MIN((int64_t)old, (int64_t)data))
COMBINE(max_i64, MAX((int64_t)old, (int64_t)data))
COMBINE(add_f32, bits_of_float(float_from_bits(old) + float_from_bits(data)))
COMBINE(min_f32, bits_of_float(min_float(float_from_bits(old), float_from_bits(data))))
COMBINE(max_f32, bits_of_float(max_float(float_from_bits(old), float_from_bits(data))))
COMBINE(add_f64, bits_of_double(double_from_bits(old) + double_from_bits(data)))
COMBINE(min_f64, bits_of_double(min_double(double_from_bits(old), double_from_bits(data))))
COMBINE(max_f64, bits_of_double(max_double(double_from_bits(old), double_from_bits(data))))
COMBINE(pk_add_f16, add_halfs(old, data) | add_halfs(old >> 16, data >> 16) << 16)
COMBINE(pk_add_bf16, add_bfloats(old, data) | add_bfloats(old >> 16, data >> 16) << 16)
