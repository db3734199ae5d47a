/* Branches, calls, barriers, messages and the hardware registers. */
#include "device/layout.h"
#include "driver/events.h"
#include "shader/isa/clocks.h"
#include "shader/isa/vector.h"

#define CONTROL(name, kind) SPECIAL(name, kind, NONE, NONE, NONE)

/* Instructions finish one by one, so there is never anything to wait for. */
TEAM_HANDLER(nothing) {
    (void)team;
    return next(in);
}

#define IGNORED(name) OPCODE(name, #name, EVENT_internal, .team_handlers = {nothing, nothing})

IGNORED(s_nop);
IGNORED(s_wakeup);
IGNORED(s_waitcnt);
IGNORED(s_setprio);
IGNORED(s_icache_inv);
IGNORED(s_incperflevel);
IGNORED(s_decperflevel);
IGNORED(s_ttracedata);

/* It has a register among its operands. */
OPCODE(s_waitcnt_vscnt, "s_waitcnt_vscnt", EVENT_internal, NONE, {U32}, .team_handlers = {nothing, nothing});

INLINE uint64_t address_after(const Instruction *in) { return in->address + in->words * 4; }

/* Hands the wave back to the scheduler, to go on at `address`. */
INLINE const Instruction *leave(Wave *wave, uint64_t address) {
    wave->pc = address;
    return NULL;
}

INLINE const Instruction *jump(Wave *wave, const Instruction *in) {
    if (in->immediate <= 0 && --wave->budget == 0) return leave(wave, in->address + in->immediate * 4);
    return in + in->immediate;
}

#define BRANCH(name, condition)                                                                       \
    TEAM_HANDLER(name) {                                                                              \
        uint32_t taken = 0;                                                                           \
        for (size_t member = team->size; member-- > 0;) {                                             \
            UNUSED const Wave *wave = team->waves[member];                                            \
            taken = taken * 2 + ((condition) != 0);                                                   \
        }                                                                                             \
        if (!taken) return in + 1;                                                                    \
        bool is_unanimous = taken == UINT32_MAX >> (32 - team->size);                                 \
        return is_unanimous && in->immediate > 0 ? in + in->immediate : take_branch(team, in, taken); \
    }                                                                                                 \
    OPCODE(name, #name, EVENT_branch | JUMPS, .team_handlers = {name, name})

BRANCH(s_branch, true);
BRANCH(s_cbranch_scc0, !wave->s[SCC]);
BRANCH(s_cbranch_scc1, wave->s[SCC]);
BRANCH(s_cbranch_vccz, !(scalar_pair(wave, VCC) & all_lanes_of(in)));
BRANCH(s_cbranch_vccnz, scalar_pair(wave, VCC) & all_lanes_of(in));
BRANCH(s_cbranch_execz, !active_lanes(wave));
BRANCH(s_cbranch_execnz, active_lanes(wave));

SPECIAL(s_getpc_b64, salu, U64, NONE, NONE) {
    set_scalar_pair(wave, in->target, address_after(in));
    return next(in);
}

SPECIAL(s_setpc_b64, salu, NONE, U64, NONE) {
    wave->budget--;
    return leave(wave, scalar64(wave, &in->sources[0]));
}

SPECIAL(s_swappc_b64, salu, U64, U64, NONE) {
    s_setpc_b64(wave, in);
    set_scalar_pair(wave, in->target, address_after(in));
    return NULL;
}

SPECIAL(s_call_b64, salu | JUMPS, U64, NONE, NONE) {
    set_scalar_pair(wave, in->target, address_after(in));
    return jump(wave, in);
}

#define TEAM_CONTROL(name, kind, ...)                                                      \
    TEAM_HANDLER(name);                                                                    \
    OPCODE(name, #name, EVENT_##kind, NONE, {__VA_ARGS__}, .team_handlers = {name, name}); \
    TEAM_HANDLER(name)

/* Silicon counts the end of a wave as a message. */
TEAM_CONTROL(s_endpgm, message, NONE) {
    EACH_WAVE(wave, team) {
        wave->state = WAVE_ENDED;
        leave(wave, in->address);
    }
    return NULL;
}

TEAM_CONTROL(s_barrier, internal, NONE) {
    if (passes_barrier(team)) return next(in);
    EACH_WAVE(wave, team) {
        wave->state = WAVE_AT_BARRIER;
        wave->barrier_address = in->address;
        leave(wave, address_after(in));
    }
    return NULL;
}

/* A barrier in two steps. Here a wave arrives only when it starts to wait, which is no earlier. */
enum { WORKGROUP_BARRIER = -1 };

static void check_barrier(const Wave *wave, const Instruction *in, int barrier) {
    if (barrier != WORKGROUP_BARRIER) wave_fault(wave, in, "barrier %d is not simulated", barrier);
}

TEAM_CONTROL(s_barrier_signal, internal, U32) {
    check_barrier(team->waves[0], in, scalar32(team->waves[0], &in->sources[0]));
    return next(in);
}

TEAM_CONTROL(s_barrier_wait, internal, NONE) {
    check_barrier(team->waves[0], in, (int16_t)in->immediate);
    return s_barrier(team, in);
}

CONTROL(s_code_end, internal) { wave_fault(wave, in, "execution leaves the kernel's code"); }

CONTROL(s_sleep, internal) {
    wave->budget = 0;
    return leave(wave, address_after(in));
}

SPECIAL(s_sleep_var, internal, NONE, U32) { return s_sleep(wave, in); }

INLINE Generation generation_of(const Wave *wave) {
    return wave->gpu->description.chip->instructions->generation;
}

/* An interrupt is how device printf and malloc wake the host. */
TEAM_CONTROL(s_sendmsg, message, NONE) {
    const Wave *wave = team->waves[0];
    enum { INTERRUPT = 1, FREE_REGISTERS = 3 };
    if (in->immediate == FREE_REGISTERS && generation_of(wave) >= GFX11) return next(in);
    if (in->immediate != INTERRUPT) wave_fault(wave, in, "unknown message %#x", in->immediate);
    events_check_mailboxes();
    return next(in);
}

static const Instruction *ask_for_time(Wave *wave, const Instruction *in) {
    enum { REAL_TIME = 131 };
    if (in->immediate != REAL_TIME) wave_fault(wave, in, "unknown message %#x", in->immediate);
    uint64_t ticks = real_time(wave);
    memcpy(&wave->s[in->target], &ticks, in->target_registers * 4);
    return next(in);
}

SPECIAL(s_sendmsg_rtn_b32, message, U32, NONE) { return ask_for_time(wave, in); }

SPECIAL(s_sendmsg_rtn_b64, message, U64, NONE) { return ask_for_time(wave, in); }

CONTROL(s_trap, internal) {
    enum { DEBUG_TRAP = 3 }; /* does nothing without a debugger */
    if (in->immediate != DEBUG_TRAP)
        wave_fault(wave, in, "the kernel stopped itself with trap %d, as a failed assert or abort() does",
                   in->immediate);
    return next(in);
}

/* The immediate of s_getreg and s_setreg names a register and a field of it. */
enum { REGISTER_MODE = 1, REGISTER_HW_ID = 4, REGISTER_MEMORY_BASES = 15, REGISTER_XCC_ID = 20 };
enum { REGISTER_HW_ID1 = 23, REGISTER_CYCLES = 29, REGISTER_CYCLES_HIGH = 30 }; /* a Radeon's */

INLINE unsigned field_position(const Instruction *in) { return in->immediate >> 6 & 31; }

INLINE uint32_t field_mask(const Instruction *in) {
    return UINT32_MAX >> (31 - (in->immediate >> 11)) << field_position(in);
}

/* The wave's slot and SIMD, its pair of CUs, the shader array and the engine. */
static uint32_t radeon_place(const Wave *wave) {
    unsigned per_array = slots_per_array(&wave->gpu->description);
    const ComputeUnit *unit = wave->unit;
    return wave->index / 4 | wave->index % 4 << 8 | unit->slot % per_array / 2 << 10 |
           unit->slot / per_array << 16 | unit->engine_in_xcc << 18;
}

static uint32_t hardware_register(Wave *wave, const Instruction *in) {
    const ComputeUnit *unit = wave->unit;
    unsigned number = in->immediate & 63;
    Generation generation = generation_of(wave);
    if (number == REGISTER_MODE) return wave->mode;
    if (number == REGISTER_MEMORY_BASES && generation < GFX12)
        return LDS_APERTURE >> 48 << 16 | SCRATCH_APERTURE >> 48;
    if (number == REGISTER_HW_ID && generation == GFX9) return gfx9_hardware_id(wave);
    if (number == REGISTER_XCC_ID && generation == GFX9) return unit->xcc;
    if (number == REGISTER_HW_ID1 && generation >= GFX11) return radeon_place(wave);
    if (number == REGISTER_CYCLES && generation >= GFX11)
        return shader_clock(wave) & (generation == GFX11 ? 0xfffff : UINT32_MAX);
    if (number == REGISTER_CYCLES_HIGH && generation >= GFX12) return shader_clock(wave) >> 32;
    wave_fault(wave, in, "hardware register %u is not simulated", number);
}

SPECIAL(s_getreg_b32, salu, U32, NONE, NONE) {
    wave->s[in->target] = (hardware_register(wave, in) & field_mask(in)) >> field_position(in);
    return next(in);
}

SPECIAL(s_setreg_b32, salu, NONE, U32, NONE) {
    if ((in->immediate & 63) != REGISTER_MODE)
        wave_fault(wave, in, "writing hardware register %d is not simulated", in->immediate & 63);
    uint32_t value = scalar32(wave, &in->sources[0]) << field_position(in);
    set_mode(wave, (wave->mode & ~field_mask(in)) | (value & field_mask(in)));
    return next(in);
}

SPECIAL(s_setreg_imm32_b32, salu | LITERAL_B, NONE, U32, NONE) { return s_setreg_b32(wave, in); }

CONTROL(s_round_mode, internal) {
    set_mode(wave, (wave->mode & ~MODE_ROUNDING) | (in->immediate & 0xf));
    return next(in);
}

CONTROL(s_denorm_mode, internal) {
    set_mode(wave, (wave->mode & ~(MODE_KEEP_F32_DENORMALS | MODE_KEEP_OTHER_DENORMALS)) |
                       (in->immediate & 0xf) << 4);
    return next(in);
}

SPECIAL(s_set_gpr_idx_idx, salu, NONE, U32, NONE) {
    wave->s[M0] = (wave->s[M0] & ~0xff) | (scalar32(wave, &in->sources[0]) & 0xff);
    return next(in);
}

CONTROL(s_set_gpr_idx_mode, internal) {
    wave->s[M0] = (wave->s[M0] & ~0xf000) | (in->immediate & 0xf) << 12;
    return next(in);
}

SPECIAL(s_set_gpr_idx_on, salu, NONE, U32, NONE) {
    set_mode(wave, wave->mode | MODE_INDEXING);
    s_set_gpr_idx_idx(wave, in);
    return s_set_gpr_idx_mode(wave, in);
}

CONTROL(s_set_gpr_idx_off, internal) {
    set_mode(wave, wave->mode & ~MODE_INDEXING);
    return next(in);
}
