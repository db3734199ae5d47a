/* Flat, global, scratch and buffer instructions. The encoding supplies the prefix and the addressing. */
#include "shader/isa/atomics.h"

#define ENTRY(name, code, ...) OPCODE(name, #name, code, .transfer = {__VA_ARGS__})

ENTRY(load_ubyte, VMEM(16), LOAD, 1);
ENTRY(load_sbyte, VMEM(17), LOAD, 1, .is_signed = true);
ENTRY(load_ushort, VMEM(18), LOAD, 2);
ENTRY(load_sshort, VMEM(19), LOAD, 2, .is_signed = true);
ENTRY(load_dword, VMEM(20), LOAD, 4);
ENTRY(load_dwordx2, VMEM(21), LOAD, 8);
ENTRY(load_dwordx3, VMEM(22), LOAD, 12);
ENTRY(load_dwordx4, VMEM(23), LOAD, 16);
ENTRY(load_ubyte_d16, VMEM(32), LOAD, 1, LOW_HALF);
ENTRY(load_ubyte_d16_hi, VMEM(33), LOAD, 1, HIGH_HALF);
ENTRY(load_sbyte_d16, VMEM(34), LOAD, 1, LOW_HALF, .is_signed = true);
ENTRY(load_sbyte_d16_hi, VMEM(35), LOAD, 1, HIGH_HALF, .is_signed = true);
ENTRY(load_short_d16, VMEM(36), LOAD, 2, LOW_HALF);
ENTRY(load_short_d16_hi, VMEM(37), LOAD, 2, HIGH_HALF);
ENTRY(load_lds_ubyte, VMEM(38) | LOADS_INTO_LDS, LOAD, 1, .to_lds = true);
ENTRY(load_lds_sbyte, VMEM(39) | LOADS_INTO_LDS, LOAD, 1, .to_lds = true, .is_signed = true);
ENTRY(load_lds_ushort, VMEM(40) | LOADS_INTO_LDS, LOAD, 2, .to_lds = true);
ENTRY(load_lds_sshort, VMEM(41) | LOADS_INTO_LDS, LOAD, 2, .to_lds = true, .is_signed = true);
ENTRY(load_lds_dword, VMEM(42) | LOADS_INTO_LDS, LOAD, 4, .to_lds = true);

ENTRY(store_byte, VMEM(24), STORE, 1);
ENTRY(store_byte_d16_hi, VMEM(25), STORE, 1, HIGH_HALF);
ENTRY(store_short, VMEM(26), STORE, 2);
ENTRY(store_short_d16_hi, VMEM(27), STORE, 2, HIGH_HALF);
ENTRY(store_dword, VMEM(28), STORE, 4);
ENTRY(store_dwordx2, VMEM(29), STORE, 8);
ENTRY(store_dwordx3, VMEM(30), STORE, 12);
ENTRY(store_dwordx4, VMEM(31), STORE, 16);

COMBINE(cmpswap, old == extra ? data : old)

#define ONE_WIDTH(name, code, size, operation) \
    ENTRY(atomic_##name, code, ATOMIC, size, .combine = atomic_##operation)
#define BOTH_WIDTHS(name, number, narrow, wide) \
    ONE_WIDTH(name, VMEM(number), 4, narrow);   \
    ONE_WIDTH(name##_x2, VMEM(number + 32), 8, wide)

BOTH_WIDTHS(swap, 64, swap, swap);
ENTRY(atomic_cmpswap, VMEM(65), ATOMIC, 4, .combine = atomic_cmpswap, .has_extra = true);
ENTRY(atomic_cmpswap_x2, VMEM(97), ATOMIC, 8, .combine = atomic_cmpswap, .has_extra = true);
BOTH_WIDTHS(add, 66, add, add);
BOTH_WIDTHS(sub, 67, sub, sub);
BOTH_WIDTHS(smin, 68, min_i32, min_i64);
BOTH_WIDTHS(umin, 69, umin, umin);
BOTH_WIDTHS(smax, 70, max_i32, max_i64);
BOTH_WIDTHS(umax, 71, umax, umax);
BOTH_WIDTHS(and, 72, and, and);
BOTH_WIDTHS(or, 73, or, or);
BOTH_WIDTHS(xor, 74, xor, xor);
BOTH_WIDTHS(inc, 75, inc, inc);
BOTH_WIDTHS(dec, 76, dec, dec);
ONE_WIDTH(add_f32, VMEM(77), 4, add_f32);
ONE_WIDTH(pk_add_f16, VMEM(78), 4, pk_add_f16);
ONE_WIDTH(add_f64, VMEM(79), 8, add_f64);
ONE_WIDTH(min_f64, VMEM(80), 8, min_f64);
ONE_WIDTH(max_f64, VMEM(81), 8, max_f64);
ONE_WIDTH(pk_add_bf16, VMEM(82) | PACKED_ATOMICS, 4, pk_add_bf16);

/* Data always comes from memory, so flushing a cache only has to order this thread's accesses. */
HANDLER(fence) {
    (void)wave;
    atomic_thread_fence(memory_order_seq_cst);
    return next(in);
}

#define CACHE_CONTROL(name, code) OPCODE(name, #name, code, EVENT_buffer_control, .handlers = {fence, fence})

CACHE_CONTROL(wbl2, BUFFER_CONTROL(40));
CACHE_CONTROL(invl2, BUFFER_CONTROL(41) | L2_INVALIDATION);
CACHE_CONTROL(inv, BUFFER_CONTROL(41) | SCOPED_INVALIDATION);
CACHE_CONTROL(wbinvl1, BUFFER_CONTROL(62));
CACHE_CONTROL(wbinvl1_vol, BUFFER_CONTROL(63));
