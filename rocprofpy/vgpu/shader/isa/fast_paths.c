/*
 * Index arithmetic on affine registers (see affine.h). An entry sees the first work-item's sources as `a`,
 * `b` and `c`, and their reaches as `ra`, `rb` and `rc`. It says when the result is affine too, what its
 * first value is, and how each of its steps follows from theirs: `da`, `db` and `dc`.
 */
#include "shader/isa/fast_paths.h"

#include "shader/affine.h"
#include "shader/isa/types.h"
#include "shader/vector_unit.h"

/* Only in a source of type B64 may the high word vary. */
INLINE bool can_be_source(const Team *team, const Operand *source, Type type) {
    if (type == NONE) return true;
    return source->is_vector ? type < U64 || type == B64 || !team->reach[source->index + 1]
                             : is_common(team, source);
}

INLINE uint64_t first_of(const Team *team, const Operand *source, Type type) {
    if (type == NONE) return 0;
    if (!source->is_vector)
        return (type >= U64 ? scalar64(team->waves[0], source) : scalar32(team->waves[0], source));
    return join(team->first[source->index], type >= U64 ? team->first[source->index + 1] : 0);
}

#define SOURCE(name, position, T)                                              \
    UNUSED uint64_t name = first_of(team, &in->sources[position], T);          \
    UNUSED uint64_t r##name = team->reach[in->sources[position].affine_index]; \
    UNUSED const uint32_t *name##_steps = team->steps[in->sources[position].affine_index]

/* 0 or 1 if that is the carry into every lane, and otherwise more. */
INLINE uint64_t common_carry(const Team *team, const Instruction *in) {
    uint64_t carries = scalar64(team->waves[0], &in->mask) & all_lanes_of(in);
    return !is_common(team, &in->mask) ? 2 : carries == all_lanes_of(in) ? 1 : carries ? 2 : 0;
}

INLINE bool is_affine(uint64_t first, uint64_t reach) {
    return reach <= INT32_MAX && (first & INT32_MAX) + reach <= INT32_MAX;
}

/* The high word of a result rises as that of the register `high` does. */
INLINE void deliver(Team *team, const Instruction *in, unsigned words, uint64_t first, uint32_t reach,
                    const uint32_t *steps, size_t high) {
    size_t target = in->target;
    if (words == 2) {
        team->first[target + 1] = first >> 32;
        team->reach[target + 1] = team->reach[high];
        for (size_t step = 0; step < AFFINE_STEPS; step += 8)
            EIGHT_AT(team->steps[target + 1] + step) = EIGHT_AT(team->steps[high] + step);
    }
    if (words) {
        team->first[target] = first;
        team->reach[target] = reach;
        EACH_STEP(step) team->steps[target][step] = steps[step];
        team->affine |= in->rows_written;
        team->unexpanded |= in->rows_written;
    }
    count_team_lanes(team, in);
}

INLINE void deliver_flag(Team *team, const Instruction *in, bool flag) {
    if (in->mask_target == DISCARDED || (in->mask_target == EXEC && flag)) return;
    uint64_t mask = flag ? all_lanes_of(in) : 0;
    EACH_WAVE(wave, team) write_mask(wave, in, mask);
    if (in->mask_target == EXEC) survey(team);
}

typedef struct {
    const char *name;
    TeamHandler *handlers[2];
} FastPath;

#define LIST(name)                         \
    TEAM_HANDLER_BUILDS(static, name)      \
    static const FastPath name##_fast_path \
        __attribute__((used, aligned(8), section("fast_paths"))) = {#name, BOTH_BUILDS(name)}

/* `first_value` may set `flag`. A step's formula must give the reach too, from the sources' reaches. */
#define FAST_PATH(name, D, A, B, C, condition, first_value, step_value)                                     \
    INLINE const Instruction *name(Team *restrict team, const Instruction *restrict in) {                   \
        if ((in->rows_read & ~team->affine) || !team->is_whole || !can_be_source(team, in->sources, A) ||   \
            !can_be_source(team, in->sources + 1, B) || !can_be_source(team, in->sources + 2, C))           \
            return in->slow_path(team, in);                                                                 \
        SOURCE(a, 0, A);                                                                                    \
        SOURCE(b, 1, B);                                                                                    \
        SOURCE(c, 2, C);                                                                                    \
        UNUSED uint64_t carry = common_carry(team, in);                                                     \
        bool flag = false;                                                                                  \
        UNUSED uint64_t da = ra, db = rb, dc = rc;                                                          \
        uint64_t first = (first_value), reach = (step_value);                                               \
        size_t high = C == B64 && in->sources[2].is_vector ? in->sources[2].index + 1 : NO_AFFINE_REGISTER; \
        if (!(condition) || !is_affine(first, reach) ||                                                     \
            (C == B64 && !is_affine(first >> 32, team->reach[high])))                                       \
            return in->slow_path(team, in);                                                                 \
        _Alignas(32) uint32_t steps[AFFINE_STEPS];                                                          \
        EACH_STEP(step) {                                                                                   \
            UNUSED uint32_t da = a_steps[step], db = b_steps[step], dc = c_steps[step];                     \
            steps[step] = (step_value);                                                                     \
        }                                                                                                   \
        deliver(team, in, registers_of(D), first, reach, steps, high);                                      \
        deliver_flag(team, in, flag);                                                                       \
        return next(in);                                                                                    \
    }                                                                                                       \
    LIST(name)

#define UNARY(name, ...) FAST_PATH(name, U32, U32, NONE, NONE, __VA_ARGS__)
#define BINARY(name, ...) FAST_PATH(name, U32, U32, U32, NONE, __VA_ARGS__)
#define TERNARY(name, ...) FAST_PATH(name, U32, U32, U32, U32, __VA_ARGS__)
#define CARRIED(sum) (flag = (sum) >> 32, sum)
#define SHIFT(amount) ((uint32_t)(amount) % 32)
#define PRODUCT_STEP ((uint32_t)a * db + da * (uint32_t)b)
#define LAST(source) (source + r##source)
#define SMALL_FACTORS(bits) ((!ra || !rb) && !((LAST(a) | LAST(b)) >> (bits)))

UNARY(v_mov_b32, true, a, da);
FAST_PATH(v_mov_b64, U64, U64, NONE, NONE, true, a, da);
BINARY(v_cndmask_b32, carry < 2, (flag = carry) ? b : a, flag ? db : da);
BINARY(v_add_u32, true, a + b, da + db);
BINARY(v_sub_u32, !rb, a - b, da);
BINARY(v_subrev_u32, !ra, b - a, db);
TERNARY(v_add3_u32, true, a + b + c, da + db + dc);
BINARY(v_add_co_u32, true, CARRIED(a + b), da + db);
BINARY(v_addc_co_u32, carry < 2, CARRIED(a + b + carry), da + db);
BINARY(v_mul_lo_u32, !ra || !rb, a *b, PRODUCT_STEP);
BINARY(v_mul_u32_u24, SMALL_FACTORS(24), a *b, PRODUCT_STEP);
TERNARY(v_mad_u32_u24, SMALL_FACTORS(24), a * b + c, PRODUCT_STEP + dc);
BINARY(v_lshlrev_b32, !ra, b << SHIFT(a), db << SHIFT(a));
TERNARY(v_lshl_add_u32, !rb, (a << SHIFT(b)) + c, (da << SHIFT(b)) + dc);
TERNARY(v_add_lshl_u32, !rc, (a + b) << SHIFT(c), (da + db) << SHIFT(c));
FAST_PATH(v_lshlrev_b64, U64, U32, U64, NONE, !ra && a < 32, b << SHIFT(a), db << SHIFT(a));
FAST_PATH(v_lshl_add_u64, U64, U64, U32, U64, !rb, (a << b % 8) + c, (da << SHIFT(b % 8)) + dc);
/* Compilers use this for 32 bits too, with whatever happens to be in the addend's high word. */
FAST_PATH(v_mad_u64_u32, U64, U32, U32, B64, !ra || !rb, (flag = a * b + c < c, a * b + c), PRODUCT_STEP + dc);
FAST_PATH(v_mad_i64_i32, U64, U32, U32, U64, SMALL_FACTORS(31) && c < 1ull << 62, a * b + c, PRODUCT_STEP + dc);

/* Whether no sum of the steps and the first value has a carry. Then masks and shifts act on each alone. */
INLINE bool is_bitwise(uint64_t first, uint64_t reach, const uint32_t *steps) {
    uint32_t bits = 0;
    EACH_STEP(step) bits |= steps[step];
    return bits == reach && !(first & reach);
}

INLINE uint64_t varying_bits(uint64_t first, uint64_t last) {
    return first == last ? 0 : UINT64_MAX >> __builtin_clzll(first ^ last);
}

#define BITWISE(source) is_bitwise(source, r##source, source##_steps)
#define VARYING(source) varying_bits(source, LAST(source))
/* Those that are set in any work-item, or more. Where two values share none, OR is addition. */
#define BITS(source) (source | (BITWISE(source) ? r##source : VARYING(source)))
#define FIELD (((1u << SHIFT(c)) - 1))
#define SHIFTS_EVENLY(source, amount) (!r##amount && (!(VARYING(source) >> SHIFT(amount)) || BITWISE(source)))

BINARY(v_and_b32, !ra && (!(VARYING(b) & ~a) || BITWISE(b)), a &b,
       db &(uint32_t)(a | (BITWISE(b) ? 0 : ~0u)));
BINARY(v_or_b32, !(BITS(a) & BITS(b)), a | b, da + db);
TERNARY(v_or3_b32, !(BITS(a) & BITS(b)) && !((BITS(a) | BITS(b)) & BITS(c)), a | b | c, da + db + dc);
TERNARY(v_lshl_or_b32, !rb && !(BITS(a) << SHIFT(b) & BITS(c)), a << SHIFT(b) | c, (da << SHIFT(b)) + dc);
TERNARY(v_and_or_b32, !rb && BITWISE(a) && !(BITS(a) & b & BITS(c)), (a & b) | c, (da & (uint32_t)b) + dc);
TERNARY(v_bfe_u32, !rc && SHIFTS_EVENLY(a, b), a >> SHIFT(b) & FIELD, da >> SHIFT(b) & FIELD);
BINARY(v_lshrrev_b32, SHIFTS_EVENLY(b, a), b >> SHIFT(a), db >> SHIFT(a));
BINARY(v_ashrrev_i32, SHIFTS_EVENLY(b, a), (uint32_t)((int32_t)b >> SHIFT(a)), db >> SHIFT(a));

/* Gives each wave the lanes in which `holds`. `is_same` says whether its answer for the first work-item is
 * that for all within some reaches. */
typedef bool Holds(uint64_t a, uint64_t b);
typedef bool IsSame(uint64_t a, uint64_t ra, uint64_t b, uint64_t rb);

INLINE void compare_by_halves(Team *team, const Instruction *in, size_t halves, uint64_t a, uint64_t b,
                              Holds *holds, IsSame *is_same) {
    const uint32_t *a_steps = team->steps[in->sources[0].affine_index];
    const uint32_t *b_steps = team->steps[in->sources[1].affine_index];
    uint32_t ra = 0, rb = 0;
    for (size_t step = 0; step < HALF_STEPS; step++) ra += a_steps[step], rb += b_steps[step];
    _Alignas(32) uint32_t a_halves[32], b_halves[32];
    spread_steps(a_halves, a, a_steps + HALF_STEPS);
    spread_steps(b_halves, b, b_steps + HALF_STEPS);
    uint32_t holding = THOSE_WHERE(UINT32_MAX, half, holds(a_halves[half], b_halves[half]));
    uint32_t mixed = THOSE_WHERE(UINT32_MAX, half, !is_same(a_halves[half], ra, b_halves[half], rb));
    size_t target = in->mask_target;
    EACH_WAVE(wave, team) {
#pragma GCC unroll 2
        for (size_t half = 0, place = wave->index * halves; half < halves; half++, place++) {
            uint32_t bits = -(holding >> place & 1);
            if (mixed >> place & 1) {
                _Alignas(32) uint32_t a_lanes[32], b_lanes[32];
                spread_steps(a_lanes, a_halves[place], a_steps);
                spread_steps(b_lanes, b_halves[place], b_steps);
                bits = THOSE_WHERE(UINT32_MAX, lane, holds(a_lanes[lane], b_lanes[lane]));
            }
            wave->s[target + half] = bits & wave->s[EXEC + half];
        }
    }
    if (in->mask_target == EXEC) survey(team);
}

/* A comparison writes no vector register, so it needs no whole team. */
#define COMPARISON(name, T, operator, same)                                                                \
    static inline bool name##_holds(uint64_t a, uint64_t b) { return (T##_value)a operator(T##_value) b; } \
    static inline bool name##_is_same(uint64_t a, uint64_t ra, uint64_t b, uint64_t rb) { return same; }   \
    INLINE const Instruction *name(Team *restrict team, const Instruction *restrict in) {                  \
        if ((in->rows_read & ~team->affine) || (team->unusual & UNUSUAL_INDEXING) ||                       \
            !can_be_source(team, in->sources, T) || !can_be_source(team, in->sources + 1, T))              \
            return in->slow_path(team, in);                                                                \
        SOURCE(a, 0, T);                                                                                   \
        SOURCE(b, 1, T);                                                                                   \
        bool is_uniform = team->is_full && name##_is_same(a, ra, b, rb);                                   \
        if (!is_uniform && T >= U64) return in->slow_path(team, in);                                       \
        count_team_lanes(team, in);                                                                        \
        if (is_uniform) deliver_flag(team, in, name##_holds(a, b));                                        \
        else if (in->lanes < LANES) compare_by_halves(team, in, 1, a, b, name##_holds, name##_is_same);    \
        else compare_by_halves(team, in, 2, a, b, name##_holds, name##_is_same);                           \
        return next(in);                                                                                   \
    }                                                                                                      \
    LIST(name)

/* What holds for the least `a` with the greatest `b`, and the other way round, holds for every work-item. */
#define ONE_ORDER(name, T, operator) \
    COMPARISON(name, T, operator, name##_holds(a, LAST(b)) == name##_holds(LAST(a), b))
#define ORDER(name, operator)                     \
    ONE_ORDER(v_cmp_##name##_i32, I32, operator); \
    ONE_ORDER(v_cmp_##name##_u32, U32, operator); \
    ONE_ORDER(v_cmp_##name##_i64, I64, operator); \
    ONE_ORDER(v_cmp_##name##_u64, U64, operator)
#define APART_OR_UNIFORM (LAST(a) < b || LAST(b) < a || !(ra | rb))

ORDER(lt, <);
ORDER(le, <=);
ORDER(gt, >);
ORDER(ge, >=);
COMPARISON(v_cmp_eq_u32, U32, ==, APART_OR_UNIFORM);
COMPARISON(v_cmp_ne_u32, U32, !=, APART_OR_UNIFORM);

extern const FastPath __start_fast_paths[] __attribute__((visibility("hidden")));
extern const FastPath __stop_fast_paths[] __attribute__((visibility("hidden")));

TeamHandler *find_fast_path(const Opcode *opcode) {
    for (const FastPath *entry = __start_fast_paths; entry < __stop_fast_paths; entry++)
        if (strcmp(entry->name, opcode->name) == 0 && !(opcode->flags & SATURATES))
            return entry->handlers[uses_avx2()];
    return NULL;
}
