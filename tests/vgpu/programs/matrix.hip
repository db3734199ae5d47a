// The matrix cores, with operands laid out by the formulas of AMD's instruction set manuals.
#include <random>

#include "check.h"

// An element format: how many bytes it has, and the bits of a small whole number.
template <class T> struct Plain {
    using Stored = T;
    static T encode(int value) { return T(value); }
};

struct Bfloat {
    using Stored = uint16_t;
    static Stored encode(int value) { return __builtin_bit_cast(uint32_t, float(value)) >> 16; }
};

template <int fraction_bits, int bias> struct Float8 {
    using Stored = uint8_t;
    static Stored encode(int value) {
        uint32_t bits = __builtin_bit_cast(uint32_t, float(abs(value)));
        return value ? (value < 0) << 7 | (bits - ((127 - bias) << 23)) >> (23 - fraction_bits) : 0;
    }
};

template <class Input, class Result, class F>
__global__ void multiply(const Input *a, const Input *b, Result *results, F instruction) {
    results[threadIdx.x] = instruction(a[threadIdx.x], b[threadIdx.x], results[threadIdx.x]);
}

template <class FormatA, class FormatB, class Input, class Number, int n, int k, int blocks, class F>
void check_shape(const char *name, F instruction) {
    constexpr int per_lane = n * k * blocks / 64, items = n * n * blocks / 64;
    using Stored = typename FormatA::Stored;
    std::mt19937 random(n + k);
    std::vector<Stored> a(64 * per_lane), b(64 * per_lane);
    std::vector<Number> c(64 * items), expected(64 * items);
    for (int block = 0; block < blocks; block++) {
        int left[n][k], right[n][k];
        for (int i = 0; i < n * k; i++) {
            int row = i / k, step = i % k, lane = row + n * (block + blocks * (step / per_lane));
            a[lane * per_lane + step % per_lane] = FormatA::encode(left[row][step] = random() % 13 - 6);
            b[lane * per_lane + step % per_lane] = FormatB::encode(right[row][step] = random() % 13 - 6);
        }
        constexpr int height = sizeof(Number) == 8 ? 1 : 4,
                      blocks_across = (64 * height + n * n - 1) / (n * n);
        constexpr int rows_across = 64 / blocks_across / n, groups = n / (height * rows_across);
        for (int i = 0; i < n * n; i++) {
            int row = i / n, column = i % n;
            int item =
                row % height + height * (row / (height * rows_across) + groups * (block / blocks_across));
            int lane = column + n * (row / height % rows_across + rows_across * (block % blocks_across));
            if (height == 1 && n == 4) lane = 16 * row + 4 * block + column;
            Number sum = c[lane * items + item] = random() % 100;
            for (int step = 0; step < k; step++) sum += left[row][step] * right[column][step];
            expected[lane * items + item] = sum;
        }
    }
    DeviceArray<Stored> device_a(a), device_b(b);
    DeviceArray<Number> results(c);
    using Result = std::conditional_t<items == 1, Number, Vector<Number, items>>;
    multiply<<<1, 64>>>((Input *)device_a.data, (Input *)device_b.data, (Result *)results.data, instruction);
    if (results.read() != expected) {
        fprintf(stderr, "%s is wrong\n", name);
        exit(1);
    }
}

#ifdef __HIP_DEVICE_COMPILE__
#define INSTRUCTION(name) __builtin_amdgcn_mfma_##name(a, b, c, 0, 0, 0)
#else
#define INSTRUCTION(name) c
#endif
#define MIXED(name, A, B, ...) \
    check_shape<A, B, __VA_ARGS__>(#name, [] __device__(auto a, auto b, auto c) { return INSTRUCTION(name); })
#define SHAPE(name, Format, ...) MIXED(name, Format, Format, __VA_ARGS__)

using Half4 = Vector<_Float16, 4>;
using Short4 = Vector<short, 4>;

CASE(all) {
    SHAPE(f32_32x32x1f32, Plain<float>, float, float, 32, 1, 2);
    SHAPE(f32_16x16x1f32, Plain<float>, float, float, 16, 1, 4);
    SHAPE(f32_4x4x1f32, Plain<float>, float, float, 4, 1, 16);
    SHAPE(f32_32x32x2f32, Plain<float>, float, float, 32, 2, 1);
    SHAPE(f32_16x16x4f32, Plain<float>, float, float, 16, 4, 1);
    SHAPE(f32_32x32x4f16, Plain<_Float16>, Half4, float, 32, 4, 2);
    SHAPE(f32_16x16x4f16, Plain<_Float16>, Half4, float, 16, 4, 4);
    SHAPE(f32_32x32x4bf16_1k, Bfloat, Short4, float, 32, 4, 2);
    SHAPE(f32_16x16x4bf16_1k, Bfloat, Short4, float, 16, 4, 4);
    SHAPE(f32_4x4x4bf16_1k, Bfloat, Short4, float, 4, 4, 16);
    SHAPE(i32_32x32x4i8, Plain<int8_t>, int, int, 32, 4, 2);
    SHAPE(i32_4x4x4i8, Plain<int8_t>, int, int, 4, 4, 16);
    SHAPE(f32_4x4x4f16, Plain<_Float16>, Half4, float, 4, 4, 16);
    SHAPE(f32_32x32x8f16, Plain<_Float16>, Half4, float, 32, 8, 1);
    SHAPE(f32_16x16x16f16, Plain<_Float16>, Half4, float, 16, 16, 1);
    SHAPE(f32_32x32x8bf16_1k, Bfloat, Short4, float, 32, 8, 1);
    SHAPE(f32_16x16x16bf16_1k, Bfloat, Short4, float, 16, 16, 1);
    SHAPE(i32_16x16x4i8, Plain<int8_t>, int, int, 16, 4, 4);
    SHAPE(f64_16x16x4f64, Plain<double>, double, double, 16, 4, 1);
    SHAPE(f64_4x4x4f64, Plain<double>, double, double, 4, 4, 4);
#ifdef FOR_gfx942
    using Fp8 = Float8<3, 8>;
    using Bf8 = Float8<2, 16>;
    SHAPE(i32_16x16x32_i8, Plain<int8_t>, long, int, 16, 32, 1);
    SHAPE(i32_32x32x16_i8, Plain<int8_t>, long, int, 32, 16, 1);
    SHAPE(f32_16x16x8_xf32, Plain<float>, Vector<float, 2>, float, 16, 8, 1);
    SHAPE(f32_32x32x4_xf32, Plain<float>, Vector<float, 2>, float, 32, 4, 1);
    SHAPE(f32_16x16x32_fp8_fp8, Fp8, long, float, 16, 32, 1);
    SHAPE(f32_32x32x16_bf8_bf8, Bf8, long, float, 32, 16, 1);
    MIXED(f32_16x16x32_fp8_bf8, Fp8, Bf8, long, float, 16, 32, 1);
    MIXED(f32_32x32x16_bf8_fp8, Bf8, Fp8, long, float, 32, 16, 1);
#else
    SHAPE(i32_16x16x16i8, Plain<int8_t>, int, int, 16, 16, 1);
    SHAPE(i32_32x32x8i8, Plain<int8_t>, int, int, 32, 8, 1);
    SHAPE(f32_32x32x4bf16, Bfloat, Vector<short, 2>, float, 32, 4, 1);
    SHAPE(f32_4x4x2bf16, Bfloat, Vector<short, 2>, float, 4, 2, 16);
    SHAPE(f32_16x16x8bf16, Bfloat, Vector<short, 2>, float, 16, 8, 1);
#endif
}
