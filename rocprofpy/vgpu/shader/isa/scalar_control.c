/* Branches, calls, barriers, messages and the hardware registers. */
#include "driver/events.h"
#include "shader/affine.h"
#include "shader/isa/vector.h"

#define CONTROL(name, code, event) SPECIAL(name, code, event, NONE, NONE, NONE)

/* Instructions finish one by one, so there is never anything to wait for. */
HANDLER(nothing) {
    (void)wave;
    return next(in);
}

#define IGNORED(name, number) \
    OPCODE(name, #name, SOPP(number), EVENT_internal, .handlers = {nothing, nothing}, .is_uniform = true)

IGNORED(s_nop, 0x00);
IGNORED(s_wakeup, 0x03);
IGNORED(s_waitcnt, 0x0c);
IGNORED(s_setprio, 0x0f);
IGNORED(s_icache_inv, 0x13);
IGNORED(s_incperflevel, 0x14);
IGNORED(s_decperflevel, 0x15);
IGNORED(s_ttracedata, 0x16);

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

#define BRANCH(name, number, condition)                             \
    HANDLER(name) { return (condition) ? jump(wave, in) : in + 1; } \
    OPCODE(name, #name, SOPP(number) | JUMPS, EVENT_branch, .handlers = {name, name}, .is_uniform = true)

BRANCH(s_branch, 0x02, true);
BRANCH(s_cbranch_scc0, 0x04, !wave->s[SCC]);
BRANCH(s_cbranch_scc1, 0x05, wave->s[SCC]);
BRANCH(s_cbranch_vccz, 0x06, !scalar_pair(wave, VCC));
BRANCH(s_cbranch_vccnz, 0x07, scalar_pair(wave, VCC));
BRANCH(s_cbranch_execz, 0x08, !active_lanes(wave));
BRANCH(s_cbranch_execnz, 0x09, active_lanes(wave));

SPECIAL(s_getpc_b64, SOP1(0x1c), salu, U64, NONE, NONE) {
    set_scalar_pair(wave, in->target, address_after(in));
    return next(in);
}

SPECIAL(s_setpc_b64, SOP1(0x1d), salu, NONE, U64, NONE) {
    wave->budget--;
    return leave(wave, scalar64(wave, &in->sources[0]));
}

SPECIAL(s_swappc_b64, SOP1(0x1e), salu, U64, U64, NONE) {
    s_setpc_b64(wave, in);
    set_scalar_pair(wave, in->target, address_after(in));
    return NULL;
}

SPECIAL(s_call_b64, SOPK(0x15) | JUMPS, salu, U64, NONE, NONE) {
    set_scalar_pair(wave, in->target, address_after(in));
    return jump(wave, in);
}

/* Silicon counts the end of a wave as a message. */
CONTROL(s_endpgm, SOPP(0x01), message) {
    wave->state = WAVE_ENDED;
    return leave(wave, in->address);
}

CONTROL(s_barrier, SOPP(0x0a), internal) {
    wave->state = WAVE_AT_BARRIER;
    wave->barrier_address = in->address;
    return leave(wave, address_after(in));
}

CONTROL(s_sleep, SOPP(0x0e), internal) {
    wave->budget = 0;
    return leave(wave, address_after(in));
}

/* How device printf and malloc wake the host. */
CONTROL(s_sendmsg, SOPP(0x10), message) {
    enum { INTERRUPT = 1 };
    if (in->immediate != INTERRUPT) wave_fault(wave, in, "unknown message %#x", in->immediate);
    events_check_mailboxes();
    return next(in);
}

CONTROL(s_trap, SOPP(0x12), internal) {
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

SPECIAL(s_getreg_b32, SOPK(0x11), salu, U32, NONE, NONE) {
    wave->s[in->target] = (hardware_register(wave, in) & field_mask(in)) >> field_position(in);
    return next(in);
}

SPECIAL(s_setreg_b32, SOPK(0x12), salu, NONE, U32, NONE) {
    if ((in->immediate & 63) != REGISTER_MODE)
        wave_fault(wave, in, "writing hardware register %d is not simulated", in->immediate & 63);
    uint32_t value = scalar32(wave, &in->sources[0]) << field_position(in);
    set_mode(wave, (wave->mode & ~field_mask(in)) | (value & field_mask(in)));
    if (wave->mode & MODE_INDEXING) expand_all_affine(wave);
    return next(in);
}

SPECIAL(s_setreg_imm32_b32, SOPK(0x14) | LITERAL_B, salu, NONE, U32, NONE) { return s_setreg_b32(wave, in); }

SPECIAL(s_set_gpr_idx_idx, SOP1(0x32), salu, NONE, U32, NONE) {
    wave->s[M0] = (wave->s[M0] & ~0xff) | (scalar32(wave, &in->sources[0]) & 0xff);
    return next(in);
}

CONTROL(s_set_gpr_idx_mode, SOPP(0x1d), internal) {
    wave->s[M0] = (wave->s[M0] & ~0xf000) | (in->immediate & 0xf) << 12;
    return next(in);
}

SPECIAL(s_set_gpr_idx_on, SOPC(0x11), salu, NONE, U32, NONE) {
    expand_all_affine(wave);
    set_mode(wave, wave->mode | MODE_INDEXING);
    s_set_gpr_idx_idx(wave, in);
    return s_set_gpr_idx_mode(wave, in);
}

CONTROL(s_set_gpr_idx_off, SOPP(0x1c), internal) {
    set_mode(wave, wave->mode & ~MODE_INDEXING);
    return next(in);
}
