/* Flat, global, scratch and buffer instructions. The encoding supplies the prefix, the addressing and the
 * event. */
#include "shader/isa/atomics.h"
#include "shader/team.h"

#define ENTRY(name, ...) OPCODE(name, #name, EVENT_flat_read, .transfer = {__VA_ARGS__})

ENTRY(load_ubyte, LOAD, 1);
ENTRY(load_sbyte, LOAD, 1, .is_signed = true);
ENTRY(load_ushort, LOAD, 2);
ENTRY(load_sshort, LOAD, 2, .is_signed = true);
ENTRY(load_dword, LOAD, 4);
ENTRY(load_dwordx2, LOAD, 8);
ENTRY(load_dwordx3, LOAD, 12);
ENTRY(load_dwordx4, LOAD, 16);
ENTRY(load_ubyte_d16, LOAD, 1, LOW_HALF);
ENTRY(load_ubyte_d16_hi, LOAD, 1, HIGH_HALF);
ENTRY(load_sbyte_d16, LOAD, 1, LOW_HALF, .is_signed = true);
ENTRY(load_sbyte_d16_hi, LOAD, 1, HIGH_HALF, .is_signed = true);
ENTRY(load_short_d16, LOAD, 2, LOW_HALF);
ENTRY(load_short_d16_hi, LOAD, 2, HIGH_HALF);
ENTRY(load_d16_u8, LOAD, 1, LOW_HALF, .keeps_other_half = true);
ENTRY(load_d16_hi_u8, LOAD, 1, HIGH_HALF, .keeps_other_half = true);
ENTRY(load_d16_i8, LOAD, 1, LOW_HALF, .keeps_other_half = true, .is_signed = true);
ENTRY(load_d16_hi_i8, LOAD, 1, HIGH_HALF, .keeps_other_half = true, .is_signed = true);
ENTRY(load_d16_b16, LOAD, 2, LOW_HALF, .keeps_other_half = true);
ENTRY(load_d16_hi_b16, LOAD, 2, HIGH_HALF, .keeps_other_half = true);
ENTRY(load_lds_ubyte, LOAD, 1, .to_lds = true);
ENTRY(load_lds_sbyte, LOAD, 1, .to_lds = true, .is_signed = true);
ENTRY(load_lds_ushort, LOAD, 2, .to_lds = true);
ENTRY(load_lds_sshort, LOAD, 2, .to_lds = true, .is_signed = true);
ENTRY(load_lds_dword, LOAD, 4, .to_lds = true);
ENTRY(load_lds_dwordx3, LOAD, 12, .to_lds = true);
ENTRY(load_lds_dwordx4, LOAD, 16, .to_lds = true);

ENTRY(store_byte, STORE, 1);
ENTRY(store_byte_d16_hi, STORE, 1, HIGH_HALF);
ENTRY(store_short, STORE, 2);
ENTRY(store_short_d16_hi, STORE, 2, HIGH_HALF);
ENTRY(store_dword, STORE, 4);
ENTRY(store_dwordx2, STORE, 8);
ENTRY(store_dwordx3, STORE, 12);
ENTRY(store_dwordx4, STORE, 16);

#define ONE_WIDTH(name, size, operation) ENTRY(atomic_##name, ATOMIC, size, .combine = atomic_##operation)
#define BOTH_WIDTHS(name, narrow, wide) \
    ONE_WIDTH(name, 4, narrow);         \
    ONE_WIDTH(name##_x2, 8, wide)

BOTH_WIDTHS(swap, swap, swap);
ENTRY(atomic_cmpswap, ATOMIC, 4, .combine = atomic_cmpswap, .has_extra = true);
ENTRY(atomic_cmpswap_x2, ATOMIC, 8, .combine = atomic_cmpswap, .has_extra = true);
ENTRY(atomic_cmpswap_f32, ATOMIC, 4, .combine = atomic_cmpswap_f32, .has_extra = true);
BOTH_WIDTHS(add, add, add);
BOTH_WIDTHS(sub, sub, sub);
BOTH_WIDTHS(smin, min_i32, min_i64);
BOTH_WIDTHS(umin, umin, umin);
BOTH_WIDTHS(smax, max_i32, max_i64);
BOTH_WIDTHS(umax, umax, umax);
BOTH_WIDTHS(and, and, and);
BOTH_WIDTHS(or, or, or);
BOTH_WIDTHS(xor, xor, xor);
BOTH_WIDTHS(inc, inc, inc);
BOTH_WIDTHS(dec, dec, dec);
ONE_WIDTH(sub_clamp_u32, 4, sub_clamp);
ONE_WIDTH(cond_sub_u32, 4, cond_sub);
ONE_WIDTH(add_f32, 4, add_f32);
ONE_WIDTH(min_f32, 4, min_f32);
ONE_WIDTH(max_f32, 4, max_f32);
ONE_WIDTH(pk_add_f16, 4, pk_add_f16);
ONE_WIDTH(add_f64, 8, add_f64);
ONE_WIDTH(min_f64, 8, min_f64);
ONE_WIDTH(max_f64, 8, max_f64);
ONE_WIDTH(pk_add_bf16, 4, pk_add_bf16);

/* Data always comes from memory, so flushing a cache only has to order this thread's accesses. */
TEAM_HANDLER(fence) {
    (void)team;
    atomic_thread_fence(memory_order_seq_cst);
    return next(in);
}

/* A workgroup has one thread, so within it there is nothing to order. */
TEAM_HANDLER(scoped_fence) { return in->is_coherent ? fence(team, in) : next(in); }

#define CACHE_CONTROL(name, handler) \
    OPCODE(name, #name, EVENT_buffer_control, .team_handlers = {handler, handler})

CACHE_CONTROL(wbl2, fence);
CACHE_CONTROL(invl2, fence);
CACHE_CONTROL(inv, scoped_fence);
CACHE_CONTROL(wbinvl1, fence);
CACHE_CONTROL(wbinvl1_vol, fence);
