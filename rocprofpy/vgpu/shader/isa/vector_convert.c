/* Conversions. Those to integers saturate, and turn NaN into 0. */
#include "shader/isa/vector.h"

INLINE double limited(double value, double low, double high) {
    return value != value ? 0 : CLAMP(value, low, high);
}

INLINE int32_t to_i32(double value) { return limited(value, INT32_MIN, INT32_MAX); }

/* By way of a signed number, which alone the host converts in vectors. */
INLINE uint32_t to_u32(double value) {
    return (int32_t)(trunc(limited(value, 0, UINT32_MAX)) - 0x1p31) ^ INT32_MIN;
}

INLINE uint32_t pack(uint32_t low, uint32_t high) { return (low & 0xffff) | high << 16; }

static uint32_t signed_norm(float value) { return (int32_t)roundeven(limited(value, -1, 1) * INT16_MAX); }

static uint32_t unsigned_norm(float value) { return roundeven(limited(value, 0, 1) * UINT16_MAX); }

static uint32_t half_toward_zero(float value) {
    uint32_t nearest = half_from_float(value);
    return nearest - (fabsf(float_from_half(nearest)) > fabsf(value));
}

static uint32_t insert_byte(float value, uint32_t position, uint32_t word) {
    return (word & ~(0xffu << position)) | (uint32_t)roundeven(limited(value, 0, 255)) << position;
}

#define CONVERT(name, D, A, ...) UNARY(name, cvt, D, A, __VA_ARGS__)
#define CONVERT_TWO(name, A, ...) BINARY(name, cvt, U32, A, A, __VA_ARGS__)

CONVERT(v_cvt_i32_f64, I32, F64, to_i32(a));
CONVERT(v_cvt_f64_i32, F64, I32, a);
CONVERT(v_cvt_f32_i32, F32, I32, a);
CONVERT(v_cvt_f32_u32, F32, U32, a);
CONVERT(v_cvt_u32_f32, U32, F32, to_u32(a));
CONVERT(v_cvt_i32_f32, I32, F32, to_i32(a));
CONVERT(v_cvt_f16_f32, F16, F32, a);
CONVERT(v_cvt_f32_f16, F32, F16, a);
CONVERT(v_cvt_hi_f32_f16, F32, U32, float_from_half(a >> 16));
CONVERT(v_cvt_rpi_i32_f32, I32, F32, to_i32(floor(a + 0.5)));
CONVERT(v_cvt_flr_i32_f32, I32, F32, to_i32(floorf(a)));
CONVERT(v_cvt_off_f32_i4, F32, U32, ((int32_t)(a << 28) >> 28) / 16.0f);
CONVERT(v_cvt_f32_f64, F32, F64, a);
CONVERT(v_cvt_f64_f32, F64, F32, a);
CONVERT(v_cvt_f32_ubyte0, F32, I32, a & 0xff);
CONVERT(v_cvt_f32_ubyte1, F32, I32, a >> 8 & 0xff);
CONVERT(v_cvt_f32_ubyte2, F32, I32, a >> 16 & 0xff);
CONVERT(v_cvt_f32_ubyte3, F32, I32, a >> 24 & 0xff);
CONVERT(v_cvt_u32_f64, U32, F64, to_u32(a));
CONVERT(v_cvt_f64_u32, F64, U32, a);
CONVERT(v_cvt_f16_u16, F16, U16, a);
CONVERT(v_cvt_f16_i16, F16, I16, a);
CONVERT(v_cvt_u16_f16, U16, F16, limited(a, 0, UINT16_MAX));
CONVERT(v_cvt_i16_f16, I16, F16, limited(a, INT16_MIN, INT16_MAX));
CONVERT(v_cvt_i32_i16, I32, I16, a);
CONVERT(v_cvt_u32_u16, U32, U16, a);
CONVERT(v_cvt_norm_i16_f16, I16, F16, signed_norm(a));
CONVERT(v_cvt_norm_u16_f16, U16, F16, unsigned_norm(a));
CONVERT(v_sat_pk_u8_i16, U16, I32, CLAMP((int16_t)a, 0, 255) | CLAMP(a >> 16, 0, 255) << 8);

CONVERT_TWO(v_cvt_pknorm_i16_f32, F32, pack(signed_norm(a), signed_norm(b)));
CONVERT_TWO(v_cvt_pknorm_u16_f32, F32, pack(unsigned_norm(a), unsigned_norm(b)));
CONVERT_TWO(v_cvt_pkrtz_f16_f32, F32, pack(half_toward_zero(a), half_toward_zero(b)));
CONVERT_TWO(v_cvt_pk_u16_u32, U32, pack(MIN(a, UINT16_MAX), MIN(b, UINT16_MAX)));
CONVERT_TWO(v_cvt_pk_u16_f32, F32, pack(limited(a, 0, UINT16_MAX), limited(b, 0, UINT16_MAX)));
CONVERT_TWO(v_cvt_pk_i16_f32, F32,
            pack((int32_t)limited(a, INT16_MIN, INT16_MAX), (int32_t)limited(b, INT16_MIN, INT16_MAX)));
CONVERT_TWO(v_cvt_pk_i16_i32, I32, pack(CLAMP(a, INT16_MIN, INT16_MAX), CLAMP(b, INT16_MIN, INT16_MAX)));
CONVERT_TWO(v_cvt_pknorm_i16_f16, F16, pack(signed_norm(a), signed_norm(b)));
CONVERT_TWO(v_cvt_pknorm_u16_f16, F16, pack(unsigned_norm(a), unsigned_norm(b)));
TERNARY(v_cvt_pk_u8_f32, cvt, U32, F32, U32, U32, insert_byte(a, b % 4 * 8, c));
BINARY(v_pack_b32_f16, valu_other, U32, F16, F16, pack(half_from_float(a), half_from_float(b)));
