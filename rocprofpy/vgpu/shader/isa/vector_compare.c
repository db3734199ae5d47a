/* Comparisons. Each has a v_cmpx twin that also writes EXEC. */
#include "shader/isa/vector.h"

#define ENTRIES(name, event, A, B)                                                                           \
    SAME_LANE_FUNCTION(v_cmp_##name, v_cmp_##name, v_cmp_##name, event | CARRY_OUT, NONE, A, B, NONE);       \
    SAME_LANE_FUNCTION(v_cmpx_##name, v_cmpx_##name, v_cmp_##name, event | CARRY_OUT | WRITES_EXEC, NONE, A, \
                       B, NONE)
#define COMPARISON(name, event, A, B, ...)                                                 \
    LANE_FUNCTION(v_cmp_##name, event | CARRY_OUT, NONE, A, B, NONE, flag = (__VA_ARGS__)) \
    ENTRIES(name, event, A, B)

#define FLOATS(name, ...)                                      \
    COMPARISON(name##_f16, valu_other, F16, F16, __VA_ARGS__); \
    COMPARISON(name##_f32, valu_other, F32, F32, __VA_ARGS__); \
    COMPARISON(name##_f64, valu_other, F64, F64, __VA_ARGS__)

FLOATS(f, false);
FLOATS(lt, a < b);
FLOATS(eq, a == b);
FLOATS(le, a <= b);
FLOATS(gt, a > b);
FLOATS(lg, (a < b) | (a > b));
FLOATS(ge, a >= b);
FLOATS(o, (a == a) & (b == b));
FLOATS(u, (a != a) | (b != b));
FLOATS(nge, !(a >= b));
FLOATS(nlg, !((a < b) | (a > b)));
FLOATS(ngt, !(a > b));
FLOATS(nle, !(a <= b));
FLOATS(neq, a != b);
FLOATS(nlt, !(a < b));
FLOATS(tru, true);

/* In halves, so that they vectorize as well as the 32-bit ones. */
INLINE bool is_less(Halves a, Halves b, bool is_signed) {
    bool high_is_less = is_signed ? (int32_t)a.high < (int32_t)b.high : a.high < b.high;
    return high_is_less | ((a.high == b.high) & (a.low < b.low));
}

/* The three bits of `number` accept less, equal and greater. */
#define ACCEPTS(number, less, greater) \
    ((((number) & 1) && (less)) | (((number) & 2) && !((less) | (greater))) | (((number) & 4) && (greater)))
#define NARROW(name, number, T) COMPARISON(name, int32, T, T, ACCEPTS(number, a < b, a > b))
#define WIDE(name, number, T)                                                     \
    LANE_FUNCTION(v_cmp_##name, int64 | CARRY_OUT, NONE, B64, B64, NONE,          \
                  flag = ACCEPTS(number, is_less(a, b, T == I64), is_less(b, a, T == I64))) \
    ENTRIES(name, int64, T, T)

#define INTEGERS(name, number)       \
    NARROW(name##_i16, number, I16); \
    NARROW(name##_u16, number, U16); \
    NARROW(name##_i32, number, I32); \
    NARROW(name##_u32, number, U32); \
    WIDE(name##_i64, number, I64);     \
    WIDE(name##_u64, number, U64)

INTEGERS(f, 0);
INTEGERS(lt, 1);
INTEGERS(eq, 2);
INTEGERS(le, 3);
INTEGERS(gt, 4);
INTEGERS(ne, 5);
INTEGERS(ge, 6);
INTEGERS(t, 7);

/* Signalling NaN, quiet NaN, then -infinity, -normal, -denormal, -0, +0 and so on up to +infinity. */
INLINE unsigned class_of(uint64_t bits, unsigned width, unsigned fraction_bits) {
    uint64_t sign = 1ull << (width - 1), magnitude = bits & (sign - 1);
    uint64_t smallest_normal = 1ull << fraction_bits, infinity = sign - smallest_normal;
    if (magnitude > infinity) return bits >> (fraction_bits - 1) & 1;
    unsigned rank = (magnitude > 0) + (magnitude >= smallest_normal) + (magnitude == infinity);
    return bits & sign ? 5 - rank : 6 + rank;
}

/* The operands are typed as integers because these see denormals in every mode. */
COMPARISON(class_f32, valu_other, U32, U32, b >> class_of(a, 32, 23) & 1);
COMPARISON(class_f64, valu_other, U64, U32, b >> class_of(a, 64, 52) & 1);
COMPARISON(class_f16, valu_other, U16, U16, b >> class_of(a, 16, 10) & 1);
