// Runs one function on the host and on the GPU with the same seeded inputs, and compares the results.
#pragma once

#include <cmath>
#include <cstring>
#include <limits>
#include <random>
#include <type_traits>

#include "check.h"

#define BOTH __host__ __device__ __attribute__((always_inline)) inline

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

// NaNs all agree. Otherwise the distance is in units of the last place.
template <class T> bool agree(T x, T y, unsigned tolerance) {
    if constexpr (is_real<T>)
        if (x != x || y != y) return x != x && y != y;
    Bits<T> low = std::min(bits_as<Bits<T>>(x), bits_as<Bits<T>>(y));
    return Bits<T>(std::max(bits_as<Bits<T>>(x), bits_as<Bits<T>>(y)) - low) <= tolerance;
}

template <class F, class R, class T> __global__ void evaluate(R *results, const T *inputs) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < SAMPLES) results[i] = F::apply(inputs[3 * i], inputs[3 * i + 1], inputs[3 * i + 2]);
}

// Every lane has the same inputs, so the compiler uses the scalar unit where it can.
template <class F, class R, class T>
__global__ void evaluate_uniform(R *__restrict__ results, const T *__restrict__ inputs) {
    int i = blockIdx.x;
    results[i] = F::apply(inputs[3 * i], inputs[3 * i + 1], inputs[3 * i + 2]);
}

inline int failures, comparisons;

template <class F, class R, class T> void compare(const char *text, unsigned tolerance) {
    std::mt19937_64 random(std::hash<std::string>()(text));
    std::vector<T> inputs(3 * SAMPLES);
    for (T &input : inputs) input = sample<T>(random);
    DeviceArray<T> on_device(inputs);
    DeviceArray<R> results(SAMPLES);
    auto check = [&](const char *unit) {
        auto values = results.read();
        comparisons++;
        for (int i = 0; i < SAMPLES; i++) {
            const T *in = &inputs[3 * i];
            R expected = F::apply(in[0], in[1], in[2]);
            if (agree(values[i], expected, tolerance)) continue;
            auto hex = [](auto value) { return (unsigned long long)bits_as<Bits<decltype(value)>>(value); };
            fprintf(stderr, "%s (%s) of %#llx, %#llx, %#llx: GPU %#llx, host %#llx\n", text, unit, hex(in[0]),
                    hex(in[1]), hex(in[2]), hex(values[i]), hex(expected));
            failures++;
            return;
        }
    };
    evaluate<F><<<(SAMPLES + 255) / 256, 256>>>(results.data, on_device.data);
    check("vector");
    if constexpr (!is_real<T> && sizeof(T) >= 4) {
        evaluate_uniform<F><<<SAMPLES, 1>>>(results.data, on_device.data);
        check("scalar");
    }
}

inline std::vector<void (*)()> functions;

#define JOIN_EXPANDED(a, b) a##b
#define JOIN(a, b) JOIN_EXPANDED(a, b)
#define DEFINE_FUNCTION(Name, R, Input, tolerance, ...)            \
    struct Name {                                                  \
        using T = Input;                                           \
        static BOTH R apply(T a, T b, T c) { return __VA_ARGS__; } \
    };                                                             \
    static const bool JOIN(Name, _is_listed) =                     \
        (functions.push_back([] { compare<Name, R, Input>(#Input ": " #__VA_ARGS__, tolerance); }), true)

// An expression of the inputs a, b and c, which have type T.
#define NEAR(R, T, tolerance, ...) DEFINE_FUNCTION(JOIN(Function, __COUNTER__), R, T, tolerance, __VA_ARGS__)
#define SAME(R, T, ...) NEAR(R, T, 0, __VA_ARGS__)

// For builtins that the host does not have: the second expression says what the first should give.
#ifdef __HIP_DEVICE_COMPILE__
#define BUILTIN(on_gpu, on_host) (on_gpu)
#else
#define BUILTIN(on_gpu, on_host) (on_host)
#endif

CASE(all) {
    for (auto function : functions) function();
    printf("%d comparisons\n", comparisons);
    REQUIRE(comparisons > 0 && failures == 0);
}
