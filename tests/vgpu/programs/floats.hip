#include "differential.h"

#define WIDE(...)              \
    SAME(f32, f32, __VA_ARGS__); \
    SAME(f64, f64, __VA_ARGS__)
#define EVERY(...)             \
    SAME(f16, f16, __VA_ARGS__); \
    WIDE(__VA_ARGS__)

// Converting a value that does not fit is undefined.
template <class To, class From> BOTH To converted(From value) {
    f64 wide = value;
    return wide > f64(std::numeric_limits<To>::min()) && wide < f64(std::numeric_limits<To>::max())
               ? To(value)
               : 1;
}

EVERY(a + b);
EVERY(a - b);
EVERY(a * b);
EVERY(T(-a * b) - T(T(2) * c));
EVERY(T(T(a + T(0.5)) * T(-4)) + T(1.2345));
EVERY(T(a < b) + T(2 * (a <= c) + 4 * (b == c) + 8 * (a != b) + 16 * !(c > a) + 32 * !(b >= a) + 64 * (a > 1)));
EVERY(T(!(a < b) + 2 * !(a <= c) + 4 * (b < c || b > c) + 8 * __builtin_isunordered(a, c) + 16 * (a == a && b == b)));
EVERY(a < b ? -c : a);
WIDE(a / b);
WIDE(1 / a);
WIDE(std::fma(a, b, c));
WIDE(std::fma(-std::fabs(a), b, -c));
WIDE(std::fma(a, T(1.2345), c) + std::fma(a, b, T(5.4321)));
WIDE(unsigned_zero(std::fmin(a, b)));
WIDE(unsigned_zero(std::fmax(std::fmax(a, b), c)));
WIDE(unsigned_zero(std::fmin(std::fmin(a, b), c)));
WIDE(unsigned_zero(std::fmin(std::fmax(a * b, T(0)), T(1))));
WIDE(std::copysign(a, b == b ? b : 1));
WIDE(std::floor(a));
WIDE(std::ceil(a));
WIDE(std::trunc(a));
WIDE(std::rint(a));
WIDE(unsigned_zero(std::round(a)));
WIDE(std::fmod(a, b));
WIDE(std::ldexp(a, converted<i16>(b)));
WIDE(({ int exponent; T mantissa = std::frexp(a, &exponent); std::isfinite(a) ? mantissa + 4 * exponent : 0; }));
WIDE(({ T whole; std::modf(a, &whole); }));
WIDE(T(std::isnan(a) + 2 * std::isinf(b) + 4 * std::isfinite(c) + 8 * __builtin_isnormal(a)));

#define TO_INTEGER(R)            \
    SAME(R, f16, converted<R>(a)); \
    SAME(R, f32, converted<R>(a)); \
    SAME(R, f64, converted<R>(a))
#define FROM_INTEGER(T) \
    SAME(f32, T, a);      \
    SAME(f64, T, a)
TO_INTEGER(i16);
TO_INTEGER(u16);
TO_INTEGER(i32);
TO_INTEGER(u32);
TO_INTEGER(i64);
TO_INTEGER(u64);
FROM_INTEGER(i8);
FROM_INTEGER(i32);
FROM_INTEGER(u32);
FROM_INTEGER(i64);
FROM_INTEGER(u64);
SAME(f16, i16, a);
SAME(f16, u16, a);
SAME(f32, u32, f32(a & 0xff) + f32(a >> 8 & 0xff) * 256 - f32(b >> 16 & 0xff) / 4 + f32(c >> 24));
SAME(f16, f32, a);
SAME(f16, f32, unsigned_zero<f16>(a * 0x1p-20f));
SAME(f32, f16, a);
SAME(f32, f64, a);
SAME(f64, f32, a);

// The tolerances are OpenCL's, which the device library is written to.
#define LIBRARY(tolerance, ...)          \
    NEAR(f32, f32, tolerance, __VA_ARGS__); \
    NEAR(f64, f64, tolerance, __VA_ARGS__)
LIBRARY(1, std::sqrt(a));
LIBRARY(3, std::exp(a));
LIBRARY(3, std::exp2(a));
LIBRARY(3, unsigned_zero(std::expm1(a)));
LIBRARY(3, std::log(a));
LIBRARY(3, std::log2(a));
LIBRARY(4, std::sin(a));
LIBRARY(4, std::cos(a));
LIBRARY(5, std::tan(a));
LIBRARY(4, std::asin(a));
LIBRARY(6, std::atan2(a, b));
LIBRARY(5, std::tanh(a));
LIBRARY(4, std::cbrt(a));
LIBRARY(4, std::hypot(a, b));
LIBRARY(16, std::pow(a, b));
LIBRARY(16, std::erf(a));

BOTH f16 fused(f16 a, f16 b, f16 c) {
    return BUILTIN(__builtin_fmaf16(a, b, c), f16(f64(a) * f64(b) + f64(c)));
}

SAME(f16, f16, fused(a, b, c));
NEAR(f16, f16, 1, a / b);
NEAR(f16, f16, 1, BUILTIN(__builtin_sqrtf16(a), std::sqrt(f32(a))));
NEAR(f16, f16, 1, BUILTIN(__builtin_exp2f16(a), std::exp2(f32(a))));
NEAR(f16, f16, 1, BUILTIN(__builtin_log2f16(a), std::log2(f32(a))));
SAME(f16, f16, BUILTIN(__builtin_floorf16(a), std::floor(f32(a))));
SAME(f16, f16, BUILTIN(__builtin_ceilf16(a), std::ceil(f32(a))));
SAME(f16, f16, BUILTIN(__builtin_truncf16(a), std::trunc(f32(a))));
SAME(f16, f16, BUILTIN(__builtin_rintf16(a), std::rint(f32(a))));
SAME(f16, f16, unsigned_zero<f16>(BUILTIN(__builtin_fminf16(__builtin_fmaxf16(a, b), c), std::fmin(std::fmax(f32(a), f32(b)), f32(c)))));
SAME(f32, f16, std::fma(f32(a), -f32(b), std::fabs(f32(c))));
SAME(f16, f16, f16(std::fma(f32(a), f32(b), f32(c) * 1.1f)));

typedef f16 f16x2 __attribute__((ext_vector_type(2)));
typedef f32 f32x2 __attribute__((ext_vector_type(2)));
#define PAIR(V, T, ...) \
    SAME(T, T, ({ V x = {a, b}, y = {c, a}; V result = __VA_ARGS__; result.x - result.y; }))
PAIR(f16x2, f16, x * y.yx);
PAIR(f32x2, f32, x * y.yx);
PAIR(f16x2, f16, x - y.xx);
PAIR(f32x2, f32, x - y.xx);
PAIR(f16x2, f16, -x + f16(2));
PAIR(f32x2, f32, (-x + 2.0f) * y);
PAIR(f32x2, f32, f32x2{std::fma(x.x, y.x, x.y), std::fma(x.y, y.y, x.x)} * x);

BOTH f32 ordinary(f32 value) { return std::fabs(value) > 0x1p-6f && std::fabs(value) < 100 ? value : 0.3f; }
BOTH f32 on_grid(f32 value) { return std::rint(value * 4096) + 8192; }

NEAR(f32, f32, 1, BUILTIN(__builtin_amdgcn_rsqf(ordinary(a)), 1 / std::sqrt(f64(ordinary(a)))));
NEAR(f32, f32, 1, BUILTIN(__builtin_amdgcn_rcpf(ordinary(a)), 1 / ordinary(a)));
SAME(f32, f32, on_grid(BUILTIN(__builtin_amdgcn_sinf(ordinary(a)), std::sin(2 * M_PI * ordinary(a)))));
SAME(f32, f32, on_grid(BUILTIN(__builtin_amdgcn_cosf(ordinary(a)), std::cos(2 * M_PI * ordinary(a)))));
SAME(f32, f32, BUILTIN(__builtin_amdgcn_fractf(ordinary(a)), ordinary(a) - std::floor(ordinary(a))));
SAME(f32, f32, ({ f32 x = ordinary(a), y = ordinary(b), z = ordinary(c);
                  BUILTIN(__builtin_amdgcn_fmed3f(x, y, z), std::fmax(std::fmin(x, y), std::fmin(std::fmax(x, y), z))); }));
SAME(u32, f32, BUILTIN(bits_as<u32>(__builtin_amdgcn_cvt_pkrtz(ordinary(a), 1)),
                       0x3c000000 | bits_as<u16>(f16(bits_as<f32>(bits_as<u32>(ordinary(a)) & ~0x1fff)))));
SAME(f32, i8, BUILTIN(__builtin_amdgcn_fdot2(f16x2{f16(a), f16(b)}, f16x2{f16(c), f16(a)}, b, false), a * c + b * a + b));
