// What only Radeons have: their instructions and encodings, lane exchanges, starting registers and WMMA.
#include "assembly.h"
#include "lanes.h"

#if WAVE == 32
#define VCC "vcc_lo"
#else
#define VCC "vcc"
#endif

SCALAR(u32, "s_pack_hl_b32_b16 %0, %1, %2", pack(a >> 16, b));
SCALAR(u32, "s_and_not1_b32 %0, %1, %2\n s_or_not1_b32 %0, %0, %3", (a & ~b) | ~c);
SCALAR(u32, "s_mov_b32 m0, %1\n s_mov_b32 null, %2\n s_xor_b32 %0, m0, null", a);
SCALAR(u32, "s_mov_b32 exec_lo, %2\n s_and_not0_saveexec_b32 s90, %1\n s_sub_u32 %0, exec_lo, s90\n s_mov_b32 exec_lo, 1", (~a & b) - b);

WORDS("v_xor3_b32 %0, %1, %2, 0x12345678", a ^ b ^ 0x12345678);
WORDS("v_minmax_i32 %0, %1, %2, %3", larger<i32>(smaller<i32>(a, b), c));
WORDS("v_maxmin_u32 %0, %1, %2, %3", smaller(larger(a, b), c));
WORDS("v_add_co_u32 %0, null, %1, %2", a + b);
WORDS("v_sub_co_u32 %0, " VCC ", %1, %2\n v_subrev_co_ci_u32 %0, " VCC ", %3, %0, " VCC, a - b - c - (a < b));
VECTOR(u32, i64, "v_cmp_lt_i64 " VCC ", %1, -1000\n v_cndmask_b32 %0, 0, 1, " VCC, a < -1000);
VECTOR(i64, i32, "v_mad_i64_i32 %0, null, %1, %2, -1000", i64(a) * b - 1000);
WORDS("v_dot4_i32_iu8 %0, %1, %2, %3 neg_lo:[1,0,0]",
      ({ u32 sum = c; for (int at = 0; at < 32; at += 8) sum += i8(a >> at) * u8(b >> at); sum; }));
WORDS("v_mov_b32 v21, %1\n s_mov_b32 m0, 1\n v_movrelsd_b32 v21, v20\n s_mov_b32 m0, 2\n v_movrels_b32 %0, v20", a);
WORDS("s_mov_b32 m0, 3\n v_movreld_b32 v20, %2\n v_mov_b32 %0, v23", b);
VECTOR(u32, f32, "v_cvt_pk_i16_f32 %0, %1, %2", pack(i16(limited(a, -32768, 32767)), i16(limited(b, -32768, 32767))));
FLOATS("v_fma_dx9_zero_f32 %0, %1, %2, %3", a == 0 || b == 0 ? c : std::fma(a, b, c));
FLOATS("s_denorm_mode 12\n v_add_f32 %0, %1, 0\n s_denorm_mode 15", std::fabs(a) < 0x1p-126f ? 0 : a);

// A 16-bit result leaves the other half alone, and any operand may be a high half.
WORDS("v_add_nc_u16 %0, %1, %2", pack(a + b, c >> 16));
WORDS("v_sub_nc_u16 %0, %1, %2 op_sel:[1,0,1]", pack(c, (a >> 16) - b));
WORDS("v_cmp_lt_u32 " VCC ", %1, %2\n v_cndmask_b16 %0, %1, %2, " VCC, pack(a < b ? b : a, c >> 16));
WORDS("v_cvt_i32_i16 %0, %1", i16(a));
// LLVM 19 cannot assemble these: v_not_b16 v20.h, v21.h and v_fmac_f16 v20.h, v21.l, v21.h.
WORDS("v_mov_b32 v20, %3\n v_mov_b32 v21, %1\n .long 0x7f28d395\n v_mov_b32 %0, v20", pack(c, ~a >> 16));
WORDS("v_mov_b32 v20, 0x3c001234\n v_mov_b32 v21, 0x42004000\n .long 0x6d292b15\n v_mov_b32 %0, v20", pack(0x1234, bits_as<u16>(f16(2 * 3 + 1))));

inline f64 bfloat(u32 bits) { return bits_as<f32>(bits << 16); }
VECTOR(f32, u32, "v_dot2_f32_bf16 %0, %1, %2, 1.0", bfloat(a) * bfloat(b) + bfloat(a >> 16) * bfloat(b >> 16) + 1);

#if WAVE == 32
// A mask is one register, and the next one is free.
WORDS("s_mov_b32 vcc_hi, 7\n v_cmp_eq_u32 vcc_lo, %1, %2\n v_add_nc_u32 %0, vcc_hi, %1", a + 7);
WORDS("s_mov_b64 vcc, -1\n v_cmp_ne_u32 vcc_lo, %1, %1\n s_cbranch_vccnz 1\n v_mov_b32 %0, %2", b);
WORDS("s_mov_b32 s90, exec_lo\n s_mov_b32 vcc_lo, 5\n v_cmpx_lt_i32 %1, %2\n v_mov_b32 %0, vcc_lo\n s_mov_b32 exec_lo, s90", i32(a) < i32(b) ? 5 : c);
WORDS("s_mov_b32 s90, exec_lo\n s_mov_b64 exec, -1\n v_cmp_eq_u32 vcc_lo, 0, 0\n s_bcnt1_i32_b64 s91, exec\n s_mov_b32 exec_lo, s90\n v_mov_b32 %0, s91", 32);

#define DUAL(text) "v_mov_b32 v20, %1\n v_mov_b32 v21, %2\n v_mov_b32 v22, %3\n v_mov_b32 v23, %1\n" text
WORDS(DUAL("v_dual_mov_b32 v20, v21 :: v_dual_mov_b32 v21, v20\n v_sub_nc_u32 %0, v20, v21"), b - a);
WORDS(DUAL("v_cmp_lt_u32 vcc_lo, %1, %2\n v_dual_cndmask_b32 v21, v20, v22 :: v_dual_lshlrev_b32 v20, 3, v21\n v_xor_b32 %0, v20, v21"),
      (a < b ? c : a) ^ b << 3);
FLOATS(DUAL("v_dual_fmac_f32 v22, v20, v21 :: v_dual_fmaak_f32 v23, v21, v22, 0x40400000\n v_sub_f32 %0, v22, v23"),
       std::fma(a, b, c) - std::fma(b, c, 3.0f));
FLOATS(DUAL("s_denorm_mode 12\n v_dual_mov_b32 v21, v21 :: v_dual_add_f32 v20, 0, v20\n s_denorm_mode 15\n v_mov_b32 %0, v20"),
       std::fabs(a) < 0x1p-126f ? 0 : a);
#endif

#ifdef FOR_gfx1201
SCALAR(u64, "s_mul_u64 %0, %1, %2\n s_sub_nc_u64 %0, %0, %3", a * b - c);
SCALAR(f32, "s_fmac_f32 %0, %1, %2", std::fma(a, b, c));
SCALAR(f32, "s_fmamk_f32 %0, %1, 0x40400000, %2", std::fma(a, 3.0f, b));
SCALAR(f32, "s_cmp_nlt_f32 %1, %2\n s_cselect_b32 %0, %1, %3", a < b ? c : a);
SCALAR(f32, "s_cvt_f16_f32 %0, %1\n s_lshl_b32 %0, %0, 16\n s_cvt_hi_f32_f16 %0, %0", f32(f16(a)));
SCALAR(f32, "v_s_sqrt_f32 %0, |%1|", std::fabs(a) < 0x1p-126f ? 0 : std::sqrt(std::fabs(a)));
FLOATS("v_minimummaximum_f32 %0, %1, %2, %3\n v_add_f32 %0, 0, %0",
       a != a || b != b || c != c ? NAN : larger(smaller(a, b), c) + 0);
// BF8 is the upper byte of an f16. In FP8, 0x38 is 1 and 0xc0 is -2.
inline f32 bf8(u8 bits) { return bits_as<f16>(u16(bits << 8)); }
VECTOR(f32, u32, "v_cvt_f32_bf8 %0, %1 byte_sel:1", bf8(a >> 8));
VECTOR(f32, u32, "v_cvt_pk_f32_bf8 v[20:21], %1 op_sel:[1,0]\n v_mov_b32 %0, v21", bf8(a >> 24));
VECTOR(f32, u32, "v_dot4_f32_fp8_bf8 %0, 0x3838c038, %1, 1.0", f64(bf8(a)) - 2 * bf8(a >> 8) + bf8(a >> 16) + bf8(a >> 24) + 1);
WORDS("v_cvt_pk_fp8_f32 %0, 1.0, -2.0 op_sel:[0,0,1]", pack(c, 0xc038));

#define RETURNING " th:TH_ATOMIC_RETURN"
MEMORY(u32, "ds_cond_sub_rtn_u32 %0, %1, %2", "global_atomic_cond_sub_u32 %0, %1, %2, off" RETURNING, a, a >= b ? a - b : a);
MEMORY(u32, "ds_sub_clamp_rtn_u32 %0, %1, %2", "global_atomic_sub_clamp_u32 %0, %1, %2, off" RETURNING, a, a - smaller(a, b));

__global__ void load_narrow(const i8 *bytes, int *results) {
    asm volatile("s_load_i8 %0, %2, 3\n s_load_u16 %1, %2, 6\n s_wait_kmcnt 0"
                 : "=&s"(results[0]), "=&s"(results[1])
                 : "s"(bytes));
}

CASE(narrow_scalar_loads) {
    DeviceArray<i8> bytes(std::vector<i8>{0, 1, 2, -3, 4, 5, 6, -1});
    DeviceArray<int> results(2);
    load_narrow<<<1, 1>>>(bytes.data, results.data);
    REQUIRE(results.read() == std::vector<int>{-3, 0xff06});
}
#else
#define RETURNING " glc"
#endif

// Without ECC, a load into half a register keeps the other half.
MEMORY(u32, "ds_load_i8_d16 %0, %1", "global_load_d16_i8 %0, %1, off", pack(i8(a), c >> 16), a);
MEMORY(u32, "ds_load_u16_d16_hi %0, %1 offset:2", "global_load_d16_hi_b16 %0, %1, off offset:2", pack(c, a >> 16), a);
MEMORY(u32, "ds_cmpstore_rtn_b32 %0, %1, %2, %3", "v_mov_b32 v20, %2\n v_mov_b32 v21, %3\n global_atomic_cmpswap_b32 %0, %1, v[20:21], off" RETURNING, a, a == c ? b : a);
MEMORY(f32, "ds_max_rtn_f32 %0, %1, %2", "global_atomic_max_f32 %0, %1, %2, off" RETURNING, a, std::fmax(a, b));

#define ODD_LANES(...) (lane % 2 ? (__VA_ARGS__) : 0)
#define ROWS(name, reads_inactive, zeroes) \
    int(__builtin_amdgcn_##name(-1, lane + 100, 0x89abcdef, 0x01234567, reads_inactive, zeroes))
#define WITH_DPP(text)                                                           \
    ({                                                                           \
        int result = -1;                                                         \
        asm volatile(text : "+&v"(result) : "v"(lane), "v"(lane * 100), "v"(5)); \
        result;                                                                  \
    })

CASE(exchanges) {
    LANES(DPP(0x153, 15, 15, false), lane / 16 * 16 + 103);
    LANES(DPP(0x165, 15, 15, false), (lane ^ 5) + 100);
    LANES(__builtin_amdgcn_mov_dpp8(lane, 001234567), lane ^ 7);
    LANES(WITH_DPP("v_add3_u32 %0, %1, %2, %3 row_xmask:1"), (lane ^ 1) + lane * 100 + 5);
    LANES(WITH_DPP("v_add3_u32 %0, %1, %2, %3 dpp8:[1,1,1,1,1,1,1,1]"), lane / 8 * 8 + lane * 100 + 6);
    LANES(ODD_LANES(WITH_DPP("v_mov_b32 %0, %1 row_xmask:1")), ODD_LANES(-1));
    LANES(ODD_LANES(WITH_DPP("v_mov_b32 %0, %1 row_xmask:1 fi:1")), ODD_LANES(lane - 1));
    LANES(ROWS(permlane16, false, false), (lane ^ 15) + 100);
    LANES(ROWS(permlanex16, false, false), (lane ^ 31) + 100);
    LANES(ODD_LANES(ROWS(permlanex16, false, false)), ODD_LANES(-1));
    LANES(ODD_LANES(ROWS(permlanex16, false, true)), 0);
#if WAVE == 64
    LANES(__builtin_amdgcn_permlane64(lane), lane ^ 32);
#endif
#ifdef FOR_gfx1201
    LANES(WITH_DPP("v_permlanex16_var_b32 %0, %1, %3"), (lane ^ 16) / 16 * 16 + 5);
#endif
}

__device__ int indexed_load(Vector<int, 4>, int, int, int, int) __asm("llvm.amdgcn.struct.buffer.load.i32");

// The descriptor says what is checked: the index and the stride, the index, nothing, or the offset.
CASE(range_checks) {
    DeviceArray<int> values(counting<int>(200));
    auto with = [&](int check) {
        return Vector<int, 4>{int(size_t(values.data)), int(size_t(values.data) >> 32) | 8 << 16, 10,
                              check << 28 | 0x1004000};
    };
#define LOADED(check, is_in_range)                                                   \
    {                                                                                \
        auto buffer = with(check);                                                   \
        LANES(indexed_load(buffer, lane, lane % 3 * 4, 0, 0), (is_in_range) ? lane * 2 + lane % 3 : 0); \
    }
    LOADED(0, lane < 10 && lane % 3 < 2);
    LOADED(1, lane < 10);
    LOADED(2, true);
    LOADED(3, lane % 3 < 2);
}

// The largest workgroups, whose items pass their ids through LDS and scratch.
__global__ __launch_bounds__(1024) void number_items(int *numbers) {
    __shared__ int staged[1024];
    volatile int own[8];
    int item = (threadIdx.z * 8 + threadIdx.y) * 16 + threadIdx.x;
    int first = ((blockIdx.z * 3 + blockIdx.y) * 2 + blockIdx.x) * 1024;
    own[item % 8] = first + 1023 - item;
    staged[item] = own[item % 8];
    __syncthreads();
    numbers[first + item] = staged[1023 - item];
}

CASE(ids) {
    DeviceArray<int> numbers(24 * 1024);
    number_items<<<dim3(2, 3, 4), dim3(16, 8, 8)>>>(numbers.data);
    REQUIRE(numbers.read() == counting<int>(24 * 1024));
}

#include "wmma.h"
