/* Branches, calls, barriers, messages and the hardware registers. */
#include "driver/events.h"
#include "shader/affine.h"
#include "shader/isa/vector.h"

#define CONTROL(name, kind) SPECIAL(name, kind, NONE, NONE, NONE)

/* Instructions finish one by one, so there is never anything to wait for. */
HANDLER(nothing) {
    (void)wave;
    return next(in);
}

#define IGNORED(name) OPCODE(name, #name, EVENT_internal, .handlers = {nothing, nothing}, .is_uniform = true)

IGNORED(s_nop);
IGNORED(s_wakeup);
IGNORED(s_waitcnt);
IGNORED(s_setprio);
IGNORED(s_icache_inv);
IGNORED(s_incperflevel);
IGNORED(s_decperflevel);
IGNORED(s_ttracedata);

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

#define BRANCH(name, condition)                                     \
    HANDLER(name) { return (condition) ? jump(wave, in) : in + 1; } \
    OPCODE(name, #name, EVENT_branch | JUMPS, .handlers = {name, name}, .is_uniform = true)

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

/* Silicon counts the end of a wave as a message. */
CONTROL(s_endpgm, message) {
    wave->state = WAVE_ENDED;
    return leave(wave, in->address);
}

CONTROL(s_barrier, internal) {
    wave->state = WAVE_AT_BARRIER;
    wave->barrier_address = in->address;
    return leave(wave, address_after(in));
}

CONTROL(s_sleep, internal) {
    wave->budget = 0;
    return leave(wave, address_after(in));
}

/* How device printf and malloc wake the host. */
CONTROL(s_sendmsg, message) {
    enum { INTERRUPT = 1 };
    if (in->immediate != INTERRUPT) wave_fault(wave, in, "unknown message %#x", in->immediate);
    events_check_mailboxes();
    return next(in);
}

CONTROL(s_trap, internal) {
    enum { DEBUG_TRAP = 3 }; /* does nothing without a debugger */
    if (in->immediate != DEBUG_TRAP)
        wave_fault(wave, in, "the kernel stopped itself with trap %d, as a failed assert or abort() does",
                   in->immediate);
    return next(in);
}

/* The immediate of s_getreg and s_setreg names a register and a field of it. */
enum { REGISTER_MODE = 1, REGISTER_HW_ID = 4, REGISTER_MEMORY_BASES = 15, REGISTER_XCC_ID = 20 };

INLINE unsigned field_position(const Instruction *in) { return in->immediate >> 6 & 31; }

INLINE uint32_t field_mask(const Instruction *in) {
    return UINT32_MAX >> (31 - (in->immediate >> 11)) << field_position(in);
}

static uint32_t hardware_register(const Wave *wave, const Instruction *in) {
    const ComputeUnit *unit = wave->unit;
    switch (in->immediate & 63) {
    case REGISTER_MODE: return wave->mode;
    case REGISTER_HW_ID:
        return wave->index / 4 | wave->index % 4 << 4 | unit->slot << 8 | unit->engine_in_xcc << 13;
    case REGISTER_MEMORY_BASES: return LDS_APERTURE >> 48 << 16 | SCRATCH_APERTURE >> 48;
    case REGISTER_XCC_ID: return unit->xcc;
    default: wave_fault(wave, in, "hardware register %d is not simulated", in->immediate & 63);
    }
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
    if (wave->mode & MODE_INDEXING) expand_all_affine(wave);
    return next(in);
}

SPECIAL(s_setreg_imm32_b32, salu | LITERAL_B, NONE, U32, NONE) { return s_setreg_b32(wave, in); }

SPECIAL(s_set_gpr_idx_idx, salu, NONE, U32, NONE) {
    wave->s[M0] = (wave->s[M0] & ~0xff) | (scalar32(wave, &in->sources[0]) & 0xff);
    return next(in);
}

CONTROL(s_set_gpr_idx_mode, internal) {
    wave->s[M0] = (wave->s[M0] & ~0xf000) | (in->immediate & 0xf) << 12;
    return next(in);
}

SPECIAL(s_set_gpr_idx_on, salu, NONE, U32, NONE) {
    expand_all_affine(wave);
    set_mode(wave, wave->mode | MODE_INDEXING);
    s_set_gpr_idx_idx(wave, in);
    return s_set_gpr_idx_mode(wave, in);
}

CONTROL(s_set_gpr_idx_off, internal) {
    set_mode(wave, wave->mode & ~MODE_INDEXING);
    return next(in);
}
