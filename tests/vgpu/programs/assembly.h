// Holds a line of assembly against its meaning in C++.
// In the text, %0 is the result and starts as c, and %1, %2 and %3 are a, b and c.
#pragma once

#include "differential.h"

#ifdef RADEON
#define CLOBBERED "s90", "s91", "v20", "v21", "v22", "v23"
#else
#define CLOBBERED "s90", "s91", "v20", "v21", "a0", "a1"
#endif
#define ASSEMBLED(R, kind, text)                                                                 \
    ({                                                                                           \
        R d = R(c);                                                                              \
        asm volatile(text : "+&" kind(d) : kind(a), kind(b), kind(c) : "scc", "vcc", CLOBBERED); \
        d;                                                                                       \
    })
#define VECTOR(R, T, text, ...) \
    FUNCTION(text, BY_LANE, R, T, 0, BUILTIN(ASSEMBLED(R, "v", text), __VA_ARGS__))
#define SCALAR(T, text, ...) \
    FUNCTION(text, BY_SINGLE_LANE_WAVE, T, T, 0, BUILTIN(ASSEMBLED(T, "s", text), __VA_ARGS__))
#define WORDS(...) VECTOR(u32, u32, __VA_ARGS__)
#define HALVES(...) VECTOR(f16, f16, __VA_ARGS__)
#define FLOATS(...) VECTOR(f32, f32, __VA_ARGS__)

inline u32 pack(u16 low, u16 high) { return low | u32(high) << 16; }
inline f64 limited(f64 value, f64 low, f64 high) {
    return value != value ? 0 : smaller(larger(value, low), high);
}

// Here memory at %1 starts as a. %2 is b and %3 is c. The result mixes %0 and what memory ends up as.
__device__ u64 global_cells[4096];
#define WITH_CELL(cells, Pointer, text)                           \
    ({                                                            \
        volatile T *cell = (T *)&cells;                           \
        *cell = a;                                                \
        T d = c;                                                  \
        asm volatile(text "\n s_waitcnt 0"                        \
                     : "+&v"(d)                                   \
                     : "v"(Pointer(size_t(cell))), "v"(b), "v"(c) \
                     : "memory");                                 \
        mixed<T>(d, *cell);                                       \
    })
#define MEMORY(T, in_lds, in_global, returned, stored)                                 \
    FUNCTION(in_lds, BY_LANE, T, T, 0,                                                 \
             BUILTIN(({                                                                \
                         __shared__ u64 cells[256];                                    \
                         WITH_CELL(cells[lane], u32, in_lds);                          \
                     }),                                                               \
                     mixed<T>(returned, stored)));                                     \
    FUNCTION(in_global, BY_LANE, T, T, 0,                                              \
             BUILTIN(WITH_CELL(global_cells[blockIdx.x * 256 + lane], u64, in_global), \
                     mixed<T>(returned, stored)))

template <class T> BOTH T mixed(T returned, T stored) {
    if constexpr (is_real<T>) return unsigned_zero(returned / 4 + stored);
    else return returned * 3 + stored;
}
