// Runs one function on the host and on the GPU with the same seeded inputs, and compares the results.
#pragma once

#include <cmath>
#include <cstring>
#include <limits>
#include <random>
#include <type_traits>

#include "check.h"

using i8 = int8_t;
using u8 = uint8_t;
using i16 = int16_t;
using u16 = uint16_t;
using i32 = int32_t;
using u32 = uint32_t;
using i64 = int64_t;
using u64 = uint64_t;
using f16 = _Float16;
using f32 = float;
using f64 = double;

template <class To, class From> BOTH To bits_as(From value) { return __builtin_bit_cast(To, value); }

template <class T> constexpr bool is_real = std::is_floating_point_v<T> || std::is_same_v<T, f16>;
template <class T>
using Bits =
    std::conditional_t<sizeof(T) == 1, u8,
                       std::conditional_t<sizeof(T) == 2, u16, std::conditional_t<sizeof(T) == 4, u32, u64>>>;

// Not a multiple of 64, so that the last wave is partly idle.
constexpr int SAMPLES = 4000;

// A mixture of arbitrary bits, small values, and the values at which arithmetic has its special cases.
template <class T> T sample(std::mt19937_64 &random) {
    constexpr int width = sizeof(T) * 8, fraction = width == 16 ? 10 : width == 32 ? 23 : 52;
    u64 bits = random(), sign = random() % 2 << (width - 1), top = 1ull << (width - 1);
    unsigned kind = random() % 8;
    if constexpr (is_real<T>) {
        u64 normal = 1ull << fraction, infinity = top - normal;
        u64 edges[] = {0, 1, normal - 1, normal, infinity - 1, infinity, infinity | normal / 2};
        if (kind == 0) return bits_as<T>(Bits<T>(edges[bits % 7] | sign));
        if (kind < 5) return T(f32(i32(bits) >> random() % 32) / (kind == 1 ? 2 : 1 << 24));
        // Signalling NaNs are left out: the host's library treats them in its own way.
        return bits_as<T>(Bits<T>((bits & (top - 1)) > infinity ? bits | normal / 2 : bits));
    } else {
        u64 edges[] = {0, 1, ~0ull, top, top - 1, 0xffffffff, 0x80000000};
        return T(kind == 0  ? edges[bits % 7]
                 : kind < 4 ? i64(bits) >> (64 - width + random() % width)
                            : bits);
    }
}

template <class T> std::vector<T> samples(size_t count) {
    std::mt19937_64 random(1);
    std::vector<T> values(count);
    for (T &value : values) value = sample<T>(random);
    return values;
}

// NaNs all agree. Otherwise the distance is in units of the last place.
template <class T> bool agree(T x, T y, unsigned tolerance) {
    if constexpr (is_real<T>)
        if (x != x || y != y) return x != x && y != y;
    Bits<T> low = std::min(bits_as<Bits<T>>(x), bits_as<Bits<T>>(y));
    return Bits<T>(std::max(bits_as<Bits<T>>(x), bits_as<Bits<T>>(y)) - low) <= tolerance;
}

// Who shares inputs. Where a whole wave does, the compiler uses the scalar unit as far as it can.
enum Sharing { BY_LANE = 1, BY_SINGLE_LANE_WAVE = 2, BY_WORKGROUP = 4 };

template <class F, Sharing sharing, class R, class T>
__global__ void evaluate(R *__restrict__ results, const T *__restrict__ inputs) {
    int i = sharing == BY_LANE ? blockIdx.x * 256 + threadIdx.x : blockIdx.x;
    if (i >= SAMPLES) return;
    results[sharing == BY_WORKGROUP ? i * 256 + threadIdx.x : i] =
        F::apply(inputs[3 * i], inputs[3 * i + 1], inputs[3 * i + 2], threadIdx.x);
}

inline int failures, comparisons;

template <class R, class T>
void compare(const char *text, unsigned tolerance, Sharing sharing, R (*on_host)(T, T, T, u32),
             void (*kernel)(R *, const T *)) {
    static const std::vector<T> inputs = samples<T>(3 * SAMPLES);
    int lanes = sharing == BY_WORKGROUP ? 256 : 1, used = sharing == BY_WORKGROUP ? SAMPLES / 8 : SAMPLES;
    DeviceArray<T> on_device(inputs);
    DeviceArray<R> results(used * lanes);
    if (sharing == BY_LANE) kernel<<<(SAMPLES + 255) / 256, 256>>>(results.data, on_device.data);
    else kernel<<<used, lanes>>>(results.data, on_device.data);
    auto values = results.read();
    comparisons++;
    for (int i = 0; i < used * lanes; i++) {
        const T *in = &inputs[i / lanes * 3];
        R expected = on_host(in[0], in[1], in[2], i % lanes);
        if (agree(values[i], expected, tolerance)) continue;
        auto hex = [](auto value) { return (unsigned long long)bits_as<Bits<decltype(value)>>(value); };
        fprintf(stderr, "%s (sharing %d) of %#llx, %#llx, %#llx: GPU %#llx, host %#llx\n", text, sharing,
                hex(in[0]), hex(in[1]), hex(in[2]), hex(values[i]), hex(expected));
        failures++;
        return;
    }
}

template <class F, int sharings, class R, class T> void compare_each(const char *text, unsigned tolerance) {
    constexpr Sharing first = Sharing(sharings & -sharings);
    compare<R, T>(text, tolerance, first, F::apply, evaluate<F, first, R, T>);
    if constexpr (sharings != first) compare_each<F, sharings - first, R, T>(text, tolerance);
}

inline std::vector<void (*)()> functions;

#define JOIN_EXPANDED(a, b) a##b
#define JOIN(a, b) JOIN_EXPANDED(a, b)
#define DEFINE_FUNCTION(Name, text, sharings, R, Input, tolerance, ...)                                    \
    struct Name {                                                                                          \
        using T = Input;                                                                                   \
        static BOTH R apply(T a, T b, T c, u32 lane) { return __VA_ARGS__; }                               \
    };                                                                                                     \
    static const bool JOIN(Name, _is_listed) =                                                             \
        (functions.push_back([] { compare_each<Name, sharings, R, Input>(#Input ": " text, tolerance); }), \
         true)
#define FUNCTION(...) DEFINE_FUNCTION(JOIN(Function, __COUNTER__), __VA_ARGS__)

// An expression of the inputs a, b and c, which have type T.
#define NEAR(R, T, tolerance, ...)                                                                        \
    FUNCTION(#__VA_ARGS__, (is_real<T> || sizeof(T) < 4 ? BY_LANE : BY_LANE | BY_SINGLE_LANE_WAVE), R, T, \
             tolerance, __VA_ARGS__)
#define SAME(R, T, ...) NEAR(R, T, 0, __VA_ARGS__)
// An expression of `lane` and of inputs that the workgroup shares, as indices and addresses are.
#define INDEX(R, T, ...) FUNCTION(#__VA_ARGS__, BY_WORKGROUP, R, T, 0, __VA_ARGS__)

// For builtins that the host does not have: the second expression says what the first should give.
#ifdef __HIP_DEVICE_COMPILE__
#define BUILTIN(on_gpu, ...) (on_gpu)
#else
#define BUILTIN(on_gpu, ...) (__VA_ARGS__)
#endif

// The standard leaves the order of -0 and +0 open, and the compiler or device library loses some signs.
template <class T> BOTH T unsigned_zero(T value) { return value == 0 ? T(0) : value; }
template <class T> BOTH T smaller(T a, T b) { return a < b ? a : b; }
template <class T> BOTH T larger(T a, T b) { return a > b ? a : b; }

template <class T> BOTH T saturated(__int128 value) {
    return smaller<__int128>(larger<__int128>(value, std::numeric_limits<T>::min()),
                             std::numeric_limits<T>::max());
}

CASE(all) {
    for (auto function : functions) function();
    printf("%d comparisons\n", comparisons);
    REQUIRE(comparisons > 0 && failures == 0);
}
