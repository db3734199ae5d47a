/*
 * Index arithmetic on affine registers (see affine.h). An entry sees lane 0's sources as `a`, `b` and `c`,
 * and their steps as `da`, `db` and `dc`. It says when the result rises evenly too, what lane 0's is, and its
 * step.
 */
#include "shader/isa/fast_paths.h"

#include "shader/affine.h"
#include "shader/isa/types.h"

#define LAST(source) (source + (wave->span - 1) * d##source)
#define SOURCE(name, position, T)                                                                       \
    const Operand *name##_is = &in->sources[position];                                                  \
    UNUSED uint64_t name = T == NONE ? 0                                                                \
                           : T >= U64                                                                   \
                               ? scalar_pair(wave, name##_is->slot) | name##_is->constant               \
                               : (uint64_t)(T##_value)(wave->s[name##_is->slot] | name##_is->constant); \
    UNUSED uint64_t d##name = wave->steps[name##_is->slot];                                             \
    obstacles |= T >= U64 ? wave->steps[name##_is->slot + 1] : 0

INLINE bool is_affine(const Wave *wave, uint64_t first, uint64_t step) {
    return step < 1u << 31 && (first & INT32_MAX) + (wave->span - 1) * step <= INT32_MAX;
}

INLINE const Instruction *deliver(Wave *wave, const Instruction *in, unsigned words, uint64_t first,
                                  uint32_t step, bool flag) {
    for (unsigned word = 0; word < words; word++) {
        wave->s[FIRST_AFFINE + in->target + word] = first >> 32 * word;
        wave->steps[FIRST_AFFINE + in->target + word] = word ? 0 : step;
    }
    wave->affine |= in->rows_written;
    set_scalar_pair(wave, in->mask_target, flag ? ALL_LANES : 0);
    wave->counts[EVENT_valu_lanes] += wave->span;
    return next(in);
}

typedef struct {
    const char *name;
    Handler *handler;
} FastPath;

/* `first` may set `flag`, and read the lanes' `carries`. */
#define FAST_PATH(name, D, A, B, C, condition, first_value, step_value)                                  \
    HANDLER(name) {                                                                                      \
        uint64_t obstacles =                                                                             \
            (in->rows_read & ~wave->affine) | ~active_lanes(wave) | (wave->mode & MODE_INDEXING);        \
        if (obstacles) return take_slow_path(wave, in);                                                  \
        SOURCE(a, 0, A);                                                                                 \
        SOURCE(b, 1, B);                                                                                 \
        SOURCE(c, 2, C);                                                                                 \
        UNUSED uint64_t carries = scalar64(wave, &in->mask);                                             \
        bool flag = false;                                                                               \
        uint64_t first = (first_value), step = (step_value);                                             \
        if (obstacles || !(condition) || !is_affine(wave, first, step)) return take_slow_path(wave, in); \
        return deliver(wave, in, registers_of(D), first, step, flag);                                    \
    }                                                                                                    \
    static const FastPath name##_fast_path                                                               \
        __attribute__((used, aligned(8), section("fast_paths"))) = {#name, name}

#define WORDS(name, ...) FAST_PATH(name, U32, U32, U32, U32, __VA_ARGS__)
#define CARRIED(sum) (flag = (sum) >> 32, sum)

FAST_PATH(v_mov_b32, U32, U32, NONE, NONE, true, a, da);
FAST_PATH(v_mov_b64, U64, U64, NONE, NONE, true, a, da);
WORDS(v_add_u32, true, a + b, da + db);
WORDS(v_add3_u32, true, a + b + c, da + db + dc);
WORDS(v_add_co_u32, true, CARRIED(a + b), da + db);
WORDS(v_addc_co_u32, !carries || !~carries, CARRIED(a + b + carries % 2), da + db);
WORDS(v_mul_lo_u32, !da || !db, a * b, a * db + da * b);
WORDS(v_lshlrev_b32, !da, b << a % 32, db << a % 32);
WORDS(v_lshl_add_u32, !db, (a << b % 32) + c, (da << b % 32) + dc);
FAST_PATH(v_lshlrev_b64, U64, U32, U64, NONE, !da && a < 32, b << a % 32, db << a % 32);
FAST_PATH(v_lshl_add_u64, U64, U64, U32, U64, !db, (a << b % 8) + c, (da << b % 8) + dc);
FAST_PATH(v_mad_u64_u32, U64, U32, U32, U64, !da || !db, (flag = a * b + c < c, a * b + c), a * db + da * b + dc);

/* These only take whole fields: all the bits in which the lanes differ, or none. */
INLINE uint64_t varying_bits(uint64_t first, uint64_t last) {
    return first == last ? 0 : UINT64_MAX >> __builtin_clzll(first ^ last);
}

#define VARYING(source) varying_bits(source, LAST(source))

WORDS(v_and_b32, !da && !(VARYING(b) & ~a), a & b, db);
WORDS(v_or_b32, !da && !(VARYING(b) & a), a | b, db);
WORDS(v_lshl_or_b32, !da && !db && !(VARYING(c) & a << b % 32), a << b % 32 | c, dc);
WORDS(v_bfe_u32, !db && !dc && !(VARYING(a) >> b % 32), a >> b % 32 & ((1u << c % 32) - 1), 0);
FAST_PATH(v_ashrrev_i32, U32, U32, I32, NONE, !da && !(VARYING(b) >> a % 32), (int64_t)b >> a % 32, 0);

/* What holds at both ends holds in between. */
#define COMPARISON(name, T, operator) \
    FAST_PATH(name, NONE, T, T, NONE, flag == ((T##_value)LAST(a) operator (T##_value)LAST(b)), \
             flag = (T##_value)a operator (T##_value)b, 0)
#define ORDER(name, operator)                      \
    COMPARISON(v_cmp_##name##_i32, I32, operator); \
    COMPARISON(v_cmp_##name##_u32, U32, operator); \
    COMPARISON(v_cmp_##name##_i64, I64, operator); \
    COMPARISON(v_cmp_##name##_u64, U64, operator)

ORDER(lt, <);
ORDER(le, <=);
ORDER(gt, >);
ORDER(ge, >=);

extern const FastPath __start_fast_paths[] __attribute__((visibility("hidden")));
extern const FastPath __stop_fast_paths[] __attribute__((visibility("hidden")));

Handler *find_fast_path(const Opcode *opcode) {
    for (const FastPath *entry = __start_fast_paths; entry < __stop_fast_paths; entry++)
        if (strcmp(entry->name, opcode->name) == 0 && !(opcode->flags & SATURATES)) return entry->handler;
    return NULL;
}
