// Instructions and modifiers that plain C++ seldom compiles to, each against its meaning in C++.
#include "assembly.h"

template <class F> u64 from_bits(int count, F bit) {
    u64 result = 0;
    for (int i = 0; i < count; i++) result |= u64(bool(bit(i))) << i;
    return result;
}

SCALAR(u32, "s_lshl1_add_u32 %0, %1, %2\n s_lshl2_add_u32 %0, %0, %3", (a * 2 + b) * 4 + c);
SCALAR(u32, "s_lshl3_add_u32 %0, %1, %2\n s_lshl4_add_u32 %0, %0, %3", (a * 8 + b) * 16 + c);
SCALAR(u32, "s_absdiff_i32 %0, %1, %2", i32(a - b) < 0 ? b - a : a - b);
SCALAR(u32, "s_nor_b32 %0, %1, %2\n s_cmov_b32 %0, %3", ~(a | b) ? c : 0);
SCALAR(u32, "s_cmpk_ge_i32 %1, -2\n s_cmovk_i32 %0, -7", i32(a) >= -2 ? -7 : c);
SCALAR(u32, "s_cmpk_le_u32 %1, 0x8000\n s_addc_u32 %0, %2, 0", b + (a <= 0x8000));
SCALAR(u32, "s_pack_lh_b32_b16 %0, %1, %2\n s_pack_hh_b32_b16 %0, %0, %3", pack(b >> 16, c >> 16));
SCALAR(u32, "s_bitset0_b32 %0, %1\n s_bitset1_b32 %0, %2", (c & ~(1u << a % 32)) | 1u << b % 32);
SCALAR(u32, "s_bcnt0_i32_b32 %0, %1", 32 - __builtin_popcount(a));
SCALAR(u32, "s_ff0_i32_b32 %0, %1", __builtin_ffs(~a) - 1);
SCALAR(u32, "s_quadmask_b32 %0, %1", from_bits(8, [&](int i) { return a >> i * 4 & 15; }));
SCALAR(u64, "s_wqm_b64 %0, %1", from_bits(64, [&](int i) { return a >> i / 4 * 4 & 15; }));
SCALAR(u64, "s_mov_b64 vcc, %1\n s_bitreplicate_b64_b32 %0, vcc_lo", from_bits(64, [&](int i) { return a >> i / 2 & 1; }));
SCALAR(u64, "s_mov_b64 vcc, %1\n s_bfm_b64 %0, vcc_lo, vcc_hi", ((1ull << a % 64) - 1) << (a >> 32) % 64);
SCALAR(u64, "s_bfe_u64 %0, %1, 0x210009", a >> 9 & 0x1ffffffff);
SCALAR(u64, "s_bitcmp1_b64 %1, 40\n s_cmov_b64 %0, %2", a >> 40 & 1 ? b : c);
SCALAR(u64, "s_flbit_i32_i64 vcc_lo, %1\n s_mov_b32 vcc_hi, 0\n s_mov_b64 %0, vcc",
       a + 1 > 1 ? __builtin_clzll(i64(a) < 0 ? ~a : a) : ~0u);
SCALAR(u64, "s_mov_b64 %0, %1\n s_call_b64 vcc, 1\n s_branch 2\n s_not_b64 %0, %0\n s_setpc_b64 vcc", ~a);

#define MASK(name, ...) \
    SCALAR(u64, "s_mov_b64 exec, %2\n s_" name "_b64 vcc, %1\n s_mov_b64 %0, exec\n s_mov_b64 exec, 1", __VA_ARGS__)
MASK("xor_saveexec", a ^ b);
MASK("nand_saveexec", ~(a &b));
MASK("nor_saveexec", ~(a | b));
MASK("xnor_saveexec", ~(a ^ b));
MASK("orn1_saveexec", ~a | b);
MASK("orn2_saveexec", a | ~b);
MASK("andn1_saveexec", (~a & b));
MASK("andn2_wrexec", (a & ~b));

WORDS("v_mad_u32_u16 %0, %1, %2, %3 op_sel:[1,0,0,0]", (a >> 16) * u16(b) + c);
WORDS("v_mad_i32_i16 %0, %1, %2, %3", i16(a) * i16(b) + c);
WORDS("v_mad_u16 %0, %1, %2, %3 op_sel:[0,1,0,1]", pack(c, a * (b >> 16) + c));
WORDS("v_mad_i16 %0, %1, %2, %3 clamp", pack(saturated<i16>(i16(a) * i16(b) + i16(c)), c >> 16));
WORDS("v_pk_mad_i16 %0, %1, %2, %3 op_sel:[1,0,0] op_sel_hi:[0,1,1]", pack((a >> 16) * b + c, a * (b >> 16) + (c >> 16)));
WORDS("v_pk_add_i16 %0, %1, %2 clamp", pack(saturated<i16>(i16(a) + i16(b)), saturated<i16>((i32(a) >> 16) + (i32(b) >> 16))));
WORDS("v_sat_pk_u8_i16 %0, %1", saturated<u8>(i16(a)) | saturated<u8>(i32(a) >> 16) << 8);
WORDS("v_cvt_pk_i16_i32 %0, %1, %2", pack(saturated<i16>(i32(a)), saturated<i16>(i32(b))));
WORDS("v_cvt_pk_u16_u32 %0, %1, %2", pack(saturated<u16>(a), saturated<u16>(b)));
WORDS("v_add_u32_sdwa %0, sext(%1), %2 dst_sel:BYTE_2 dst_unused:UNUSED_PRESERVE src0_sel:BYTE_1 src1_sel:WORD_1",
      (c & 0xff00ffff) | u8((a >> 8) + (b >> 16)) << 16);
WORDS("v_xor_b32_sdwa %0, %1, %2 dst_sel:BYTE_1 dst_unused:UNUSED_SEXT src0_sel:BYTE_3 src1_sel:DWORD", i8(a >> 24 ^ b) * 256);
WORDS("v_accvgpr_write_b32 a1, %1\n v_accvgpr_mov_b32 a0, a1\n v_accvgpr_read_b32 %0, a0", a);
WORDS("v_swap_b32 %0, %1\n v_sub_u32 %1, %0, %1\n v_swap_b32 %0, %1", a - c);
WORDS("s_mov_b64 s[90:91], exec\n v_cmpx_lt_i32 vcc, %1, %2\n v_mov_b32 %0, 5\n s_mov_b64 exec, s[90:91]", i32(a) < i32(b) ? 5 : c);
WORDS("v_cmp_ne_i16 vcc, %1, %2\n v_cndmask_b32 %0, %1, %3, vcc", u16(a) != u16(b) ? c : a);

FLOATS("v_subrev_f32 %0, %1, %2", b - a);
FLOATS("v_mul_legacy_f32 %0, %1, %2", a == 0 || b == 0 ? 0 : a * b);
FLOATS("v_add_f32 %0, -|%1|, %2 clamp", unsigned_zero(limited(b - std::fabs(a), 0, 1)));
FLOATS("v_cmp_nlg_f32 vcc, %1, %2\n v_cndmask_b32 %0, %1, %3, vcc", a < b || a > b ? a : c);
VECTOR(f64, f64, "v_sqrt_f64 %0, %1", std::sqrt(a));
VECTOR(f32, u32, "v_cvt_off_f32_i4 %0, %1", (i32(a << 28) >> 28) / 16.0f);
#define FROM_FLOATS(text, ...) VECTOR(u32, f32, text, __VA_ARGS__)
FROM_FLOATS("v_cvt_flr_i32_f32 %0, %1", i32(limited(std::floor(a), INT32_MIN, INT32_MAX)));
FROM_FLOATS("v_cvt_rpi_i32_f32 %0, %1", i32(limited(std::floor(a + 0.5), INT32_MIN, INT32_MAX)));
FROM_FLOATS("v_cvt_pk_u8_f32 %0, %1, 2, -1", 0xff00ffff | u32(std::rint(limited(a, 0, 255))) << 16);
FROM_FLOATS("v_cvt_pknorm_u16_f32 %0, %1, 1.0", pack(std::rint(limited(a, 0, 1) * 65535), 65535));
FROM_FLOATS("v_cvt_pknorm_i16_f32 %0, 0, %1", pack(0, i16(std::rint(limited(a, -1, 1) * 32767))));

// The face, s, t and twice the major axis, as in OpenGL's table for cube maps.
inline Vector<f32, 4> on_cube(f32 x, f32 y, f32 z) {
    if (std::fabs(z) >= std::fabs(x) && std::fabs(z) >= std::fabs(y))
        return z < 0 ? Vector<f32, 4>{5, -x, -y, 2 * z} : Vector<f32, 4>{4, x, -y, 2 * z};
    if (std::fabs(y) >= std::fabs(x))
        return y < 0 ? Vector<f32, 4>{3, x, -z, 2 * y} : Vector<f32, 4>{2, x, z, 2 * y};
    return x < 0 ? Vector<f32, 4>{1, z, -y, 2 * x} : Vector<f32, 4>{0, -z, -y, 2 * x};
}

FLOATS("v_cubeid_f32 %0, %1, %2, %3", on_cube(a, b, c)[0]);
FLOATS("v_cubesc_f32 %0, %1, %2, %3", on_cube(a, b, c)[1]);
FLOATS("v_cubetc_f32 %0, %1, %2, %3", on_cube(a, b, c)[2]);
FLOATS("v_cubema_f32 %0, %1, %2, %3", on_cube(a, b, c)[3]);

// Adding 0 at the end makes -0 positive.
#define SIGNLESS "\n v_add_f16 %0, 0, %0"
HALVES("v_subrev_f16 %0, %1, %2", f32(b) - f32(a));
HALVES("v_rcp_f16 %0, %1", 1 / f32(a));
HALVES("v_rsq_f16 %0, %1", 1 / std::sqrt(f32(a)));
HALVES("v_ldexp_f16 %0, %1, -5", f32(a) / 32);
HALVES("v_frexp_mant_f16 %0, %1", ({ int exponent; std::frexp(f32(a), &exponent); }));
HALVES("v_fract_f16 %0, %1", smaller(0x1.ffcp-1f, f32(a) - std::floor(f32(a))));
HALVES("v_max3_f16 %0, %1, %2, %3" SIGNLESS, std::fmax(std::fmax(f32(a), f32(b)), f32(c)) + 0);
HALVES("v_min3_f16 %0, %1, %2, %3" SIGNLESS, std::fmin(std::fmin(f32(a), f32(b)), f32(c)) + 0);
HALVES("v_pk_max_f16 %0, %1, %2\n v_pk_min_f16 %0, %0, %3" SIGNLESS, std::fmin(std::fmax(f32(a), f32(b)), f32(c)) + 0);
HALVES("v_pk_fma_f16 %0, %1, %2, %3 op_sel_hi:[0,0,0] neg_hi:[1,0,0]\n v_lshrrev_b32 %0, 16, %0", f64(c) - f64(a) * f64(b));
HALVES("v_pk_fmac_f16 %0, %1, %2", f64(a) * f64(b) + f64(c));
HALVES("v_fma_mixhi_f16 %0, %1, 2.0, %3 op_sel_hi:[1,0,1]\n v_lshrrev_b32 %0, 16, %0", f32(a) * 2 + f32(c));
HALVES("v_cmp_class_f16 vcc, %1, 56\n v_cndmask_b32 %0, %2, %3, vcc", std::isfinite(f32(a)) && std::signbit(f32(a)) ? c : b);

#ifdef FOR_gfx942
// An 8-bit float has no infinity, and its NaN takes the place of -0.
template <int fraction_bits> f32 from_f8(u8 bits) {
    int one = 1 << fraction_bits, exponent = (bits & 0x7f) / one, bias = fraction_bits == 3 ? 8 : 16;
    f32 size = std::ldexp(f32(bits % one + (exponent ? one : 0)) / one, larger(exponent, 1) - bias);
    return bits == 0x80 ? NAN : bits > 0x80 ? -size : size;
}

// The nearest of them all, or the even one of two. Code 0x80 stands for the first value that is too large.
template <int fraction_bits> u32 to_f8(f32 value) {
    auto size = [](int code) {
        return code < 0x80 ? from_f8<fraction_bits>(code)
                           : 2 * from_f8<fraction_bits>(0x80 - (1 << fraction_bits));
    };
    int code = 0;
    for (f32 middle; code < 0x80; code++)
        if (middle = (size(code) + size(code + 1)) / 2,
            std::fabs(value) < middle || (std::fabs(value) == middle && code % 2 == 0))
            break;
    return code && value < 0 ? code | 0x80 : code;
}

VECTOR(f32, u32, "v_cvt_f32_fp8_sdwa %0, %1 src0_sel:BYTE_2", from_f8<3>(a >> 16));
VECTOR(f32, u32, "v_cvt_f32_bf8 %0, %1", from_f8<2>(a));
VECTOR(u32, u32, "v_cvt_pk_f32_fp8 v[20:21], %1\n v_mov_b32 %0, v21", bits_as<u32>(from_f8<3>(a >> 8)));
FROM_FLOATS("v_mov_b32 %0, 7\n v_cvt_pk_fp8_f32 %0, %1, %2 op_sel:[0,0,1]",
            pack(7, to_f8<3>(a) | to_f8<3>(b) << 8));
FROM_FLOATS("v_mov_b32 %0, 0\n v_cvt_pk_bf8_f32 %0, %1, %2", to_f8<2>(a) | to_f8<2>(b) << 8);
#endif

// With SRAM ECC, a load into half a register clears the other half.
MEMORY(u32, "ds_read_i8 %0, %1 offset:1", "global_load_sbyte %0, %1, off offset:1", i8(a >> 8), a);
MEMORY(u32, "ds_read_i16 %0, %1 offset:2", "global_load_sshort %0, %1, off offset:2", i16(a >> 16), a);
MEMORY(u32, "ds_read_i8_d16 %0, %1", "global_load_sbyte_d16 %0, %1, off", u16(i8(a)), a);
MEMORY(u32, "ds_read_u8_d16_hi %0, %1", "global_load_ubyte_d16_hi %0, %1, off", u8(a) << 16, a);
MEMORY(u32, "ds_read_u16_d16_hi %0, %1", "global_load_short_d16_hi %0, %1, off", a << 16, a);
MEMORY(u32, "ds_write_b8_d16_hi %1, %2", "global_store_byte_d16_hi %1, %2, off", c, (a & ~0xff) | u8(b >> 16));
MEMORY(u32, "ds_write_b16_d16_hi %1, %2", "global_store_short_d16_hi %1, %2, off", c, pack(b >> 16, a >> 16));

#ifdef FOR_gfx942
#define RETURNING " sc0"
#else
#define RETURNING " glc"
#endif
#define ATOMIC(T, in_lds, in_global, ...) \
    MEMORY(T, "ds_" in_lds " %0, %1, %2", "global_atomic_" in_global " %0, %1, %2, off" RETURNING, a, (__VA_ARGS__))
#define INTEGER_ATOMIC(letter, in_lds, in_global, ...)   \
    ATOMIC(letter##32, in_lds "32", in_global, __VA_ARGS__); \
    ATOMIC(letter##64, in_lds "64", in_global "_x2", __VA_ARGS__)

INTEGER_ATOMIC(u, "sub_rtn_u", "sub", a - b);
INTEGER_ATOMIC(u, "inc_rtn_u", "inc", a >= b ? 0 : a + 1);
INTEGER_ATOMIC(u, "dec_rtn_u", "dec", a == 0 || a > b ? b : a - 1);
INTEGER_ATOMIC(u, "min_rtn_u", "umin", smaller(a, b));
INTEGER_ATOMIC(u, "max_rtn_u", "umax", larger(a, b));
INTEGER_ATOMIC(i, "min_rtn_i", "smin", smaller(a, b));
INTEGER_ATOMIC(i, "max_rtn_i", "smax", larger(a, b));
ATOMIC(u64, "and_rtn_b64", "and_x2", a & b);
ATOMIC(u64, "or_rtn_b64", "or_x2", a | b);
ATOMIC(u64, "xor_rtn_b64", "xor_x2", a ^ b);
ATOMIC(u64, "wrxchg_rtn_b64", "swap_x2", b);
ATOMIC(f32, "add_rtn_f32", "add_f32", a + b);
ATOMIC(f64, "add_rtn_f64", "add_f64", a + b);
ATOMIC(f64, "min_rtn_f64", "min_f64", std::fmin(a, b));
ATOMIC(f64, "max_rtn_f64", "max_f64", std::fmax(a, b));
