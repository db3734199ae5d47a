// WMMA, with operands laid out by the formulas of AMD's matrix instruction calculator.
#pragma once

#include "differential.h"

// An element format: its width, the least of the whole numbers that the test uses, and their bits.
struct Format {
    int width, least;
    u32 (*encode)(int);
};

template <int fraction_bits, int bias> u32 small_float(int value) {
    u32 magnitude = (bits_as<u32>(f32(abs(value))) - ((127 - bias) << 23)) >> (23 - fraction_bits);
    return value ? (value < 0) << 7 | magnitude : 0;
}

const Format F32 = {32, -4, [](int value) { return bits_as<u32>(f32(value)); }};
const Format F16 = {16, -4, [](int value) { return u32(bits_as<u16>(f16(value))); }};
const Format BF16 = {16, -3, [](int value) { return bits_as<u32>(f32(value)) >> 16; }};
const Format FP8 = {8, -4, small_float<3, 7>}, BF8 = {8, -4, small_float<2, 15>};
const Format I32 = {32, -4, [](int value) { return u32(value); }};
const Format I8 = {8, -100, [](int value) { return u32(value & 255); }}, U8 = {8, 200, I8.encode};
const Format I4 = {4, -8, [](int value) { return u32(value & 15); }}, U4 = {4, 8, I4.encode};

// Eight registers for each of A, B and C, whether or not the instruction uses them all.
struct Lane {
    u32 operands[3][8];
};

struct Place {
    int lane, bit;
};

#ifdef FOR_gfx1100
inline Place place_of_input(int row, int k, int, int width) { return {row, k * width}; }
inline Place place_of_result(int i, int j, int, bool is_high) {
    return {16 * i % WAVE + j, 16 * i / WAVE * 32 + 16 * is_high};
}
constexpr int COPIES = WAVE / 16;
#else
inline Place place_of_input(int row, int k, int depth, int width) {
    int per_lane = std::max(depth * 16 / WAVE, 32 / width);
    return {k / per_lane * 16 + row, k % per_lane * width};
}
inline Place place_of_result(int i, int j, int width, bool) {
    return {(WAVE == 64 ? i / 4 % 2 * 32 : 0) + i / 8 * 16 + j, i % (256 / WAVE) * width};
}
constexpr int COPIES = 1;
#endif

inline void put(std::vector<Lane> &lanes, int operand, Place place, const Format &format, int value) {
    u32 &word = lanes[place.lane].operands[operand][place.bit / 32];
    word = (word & ~(~0u >> (32 - format.width) << place.bit % 32)) | format.encode(value) << place.bit % 32;
}

// Becomes whichever vector the builtin takes.
struct Words {
    const u32 *words;
    template <class T> __device__ operator T() const {
        T value;
        __builtin_memcpy(&value, words, sizeof value);
        return value;
    }
};

template <class F> __global__ void multiply(Lane *lanes, F instruction) {
    auto &operands = lanes[threadIdx.x].operands;
    auto result = instruction(Words{operands[0]}, Words{operands[1]}, Words{operands[2]});
    __builtin_memcpy(operands[2], &result, sizeof result);
}

template <class F>
void check_product(const char *name, Format a, Format b, Format c, int depth, bool is_high, F instruction) {
    std::mt19937 random(1);
    std::vector<Lane> lanes(WAVE);
    for (Lane &lane : lanes) std::generate_n(lane.operands[2], 8, std::ref(random));
    int values[2][16][32];
    for (int i = 0; i < 2 * 16 * depth; i++) {
        int operand = i % 2, row = i / 2 % 16, k = i / 32;
        const Format &format = operand ? b : a;
        values[operand][row][k] = format.least + random() % 7;
        Place place = place_of_input(row, k, depth, format.width);
        for (int copy = 0; copy < COPIES; copy++, place.lane += 16)
            put(lanes, operand, place, format, values[operand][row][k]);
    }
    std::vector<Lane> expected = lanes;
    for (int i = 0; i < 256; i++) {
        int sum = random() % 20;
        Place place = place_of_result(i / 16, i % 16, c.width, is_high);
        put(lanes, 2, place, c, sum);
        for (int k = 0; k < depth; k++) sum += values[0][i / 16][k] * values[1][i % 16][k];
        put(expected, 2, place, c, sum);
    }
    DeviceArray<Lane> on_device(lanes);
    multiply<<<1, WAVE>>>(on_device.data, instruction);
    if (memcmp(on_device.read().data(), expected.data(), WAVE * sizeof(Lane))) {
        fprintf(stderr, "%s is wrong\n", name);
        exit(1);
    }
}

#ifdef FOR_gfx1100
#define BUILTIN_NAMED(name) JOIN(__builtin_amdgcn_wmma_##name##_w, WAVE)
#else
#define BUILTIN_NAMED(name) JOIN(JOIN(__builtin_amdgcn_wmma_##name##_w, WAVE), _gfx12)
#endif
#define PRODUCT(name, A, B, C, depth, is_high, ...)                                          \
    check_product(#name, A, B, C, depth, is_high, [] __device__(Words a, Words b, Words c) { \
        return BUILTIN(BUILTIN_NAMED(name)(__VA_ARGS__), 0);                                 \
    })

CASE(wmma) {
    PRODUCT(f32_16x16x16_f16, F16, F16, F32, 16, false, a, b, c);
    PRODUCT(f32_16x16x16_bf16, BF16, BF16, F32, 16, false, a, b, c);
    PRODUCT(i32_16x16x16_iu8, I8, U8, I32, 16, false, true, a, false, b, c, false);
    PRODUCT(i32_16x16x16_iu4, U4, I4, I32, 16, false, false, a, true, b, c, true);
#ifdef FOR_gfx1100
    PRODUCT(f16_16x16x16_f16_tied, F16, F16, F16, 16, true, a, b, c, true);
    PRODUCT(bf16_16x16x16_bf16_tied, BF16, BF16, BF16, 16, false, a, b, c, false);
#else
    PRODUCT(f16_16x16x16_f16, F16, F16, F16, 16, false, a, b, c);
    PRODUCT(bf16_16x16x16_bf16, BF16, BF16, BF16, 16, false, a, b, c);
    PRODUCT(i32_16x16x32_iu4, I4, U4, I32, 32, false, true, a, false, b, c, false);
    PRODUCT(f32_16x16x16_fp8_bf8, FP8, BF8, F32, 16, false, a, b, c);
    PRODUCT(f32_16x16x16_bf8_fp8, BF8, FP8, F32, 16, false, a, b, c);
#endif
}
