// What came with gfx950, against the definitions of the formats and of AMD's instruction set manual.
#include <cmath>
#include <random>

#include "check.h"

using Words = std::vector<uint32_t>;
template <int size> using Ints = Vector<int, size>;
template <int size> using Floats = Vector<float, size>;

#ifdef __HIP_DEVICE_COMPILE__
#define BUILTIN(name, ...) __builtin_amdgcn_##name(__VA_ARGS__)
#else
struct Anything {
    template <class T> __host__ __device__ operator T() const { return {}; }
};
#define BUILTIN(name, ...) Anything()
#endif

template <class In, class Out, class F>
__global__ void each_lane(const In *inputs, Out *results, F function) {
    results[threadIdx.x] = function(inputs[threadIdx.x]);
}

// `function` takes and returns as many words as each lane has.
template <class In, class Out, class F> Words on_gpu(const Words &inputs, F function) {
    int lanes = inputs.size() * 4 / sizeof(In);
    DeviceArray<uint32_t> given(inputs), results(lanes * sizeof(Out) / 4);
    each_lane<<<1, lanes>>>((In *)given.data, (Out *)results.data, function);
    return results.read();
}
#define ON_GPU(In, Out, inputs, ...) \
    on_gpu<In, Out>(inputs, [] __device__(In x) -> Out { return __VA_ARGS__; })

static std::mt19937 random_bits;

static Words random_words(size_t count) {
    Words words(count);
    for (auto &word : words) word = random_bits();
    return words;
}

static uint32_t element(const uint32_t *words, int index, int bits) {
    uint32_t value = 0;
    for (int bit = 0, at = index * bits; bit < bits; bit++, at++)
        value |= (words[at / 32] >> at % 32 & 1) << bit;
    return value;
}

static uint32_t bits_of(float value) { return __builtin_bit_cast(uint32_t, value); }

static float float_of(uint32_t bits) { return __builtin_bit_cast(float, bits); }

struct Format {
    int bits, fraction_bits, largest_code;

    float value(uint32_t code) const {
        int magnitude = code % (1 << (bits - 1)), exponent = magnitude >> fraction_bits;
        float fraction = ldexpf(magnitude % (1 << fraction_bits), -fraction_bits);
        int bias = (1 << (bits - fraction_bits - 2)) - 1;
        return (code >> (bits - 1) ? -1 : 1) *
               ldexpf(fraction + (exponent > 0), std::max(exponent, 1) - bias);
    }

    bool is_finite(uint32_t code) const { return int(code % (1 << (bits - 1))) <= largest_code; }

    uint32_t nearest(float wanted) const {
        int best = 0;
        for (int code = 1; code <= largest_code; code++) {
            float miss = fabsf(value(code) - fabsf(wanted)), least = fabsf(value(best) - fabsf(wanted));
            if (miss < least || (miss == least && code % 2 == 0)) best = code;
        }
        return best | std::signbit(wanted) << (bits - 1);
    }
};

constexpr Format FP8{8, 3, 0x7e}, BF8{8, 2, 0x7b}, FP6{6, 3, 31}, BF6{6, 2, 31}, FP4{4, 1, 7};

// The codes lie from `first` on in each lane's input, and a lane's `count` floats are their values times
// `scale`.
static void check_widened(Format format, const Words &codes, int first, int count, float scale,
                          const Words &floats) {
    size_t words_per_lane = codes.size() * count / floats.size();
    for (size_t i = 0; i < floats.size(); i++) {
        uint32_t code = element(&codes[i / count * words_per_lane], first + i % count, format.bits);
        REQUIRE(format.is_finite(code) ? floats[i] == bits_of(format.value(code) * scale)
                                       : !std::isfinite(float_of(floats[i])));
    }
}

CASE(widening) {
    Words codes = random_words(1024), blocks = random_words(64 * 8);
    check_widened(FP8, codes, 2, 1, 1, ON_GPU(int, float, codes, BUILTIN(cvt_f32_fp8, x, 2)));
    check_widened(BF8, codes, 2, 2, 1, ON_GPU(int, Floats<2>, codes, BUILTIN(cvt_pk_f32_bf8, x, true)));
    check_widened(FP8, codes, 1, 1, 4, ON_GPU(int, float, codes, BUILTIN(cvt_scalef32_f32_fp8, x, 5.0f, 1)));
    check_widened(BF8, codes, 2, 2, 0.5,
                  ON_GPU(int, Floats<2>, codes, BUILTIN(cvt_scalef32_pk_f32_bf8, x, 0.5f, true)));
    check_widened(FP4, codes, 4, 2, 8,
                  ON_GPU(int, Floats<2>, codes, BUILTIN(cvt_scalef32_pk_f32_fp4, x, 8.0f, 2)));
    using Six = Vector<unsigned, 6>;
    check_widened(FP6, blocks, 0, 32, 2,
                  ON_GPU(Six, Floats<32>, blocks, BUILTIN(cvt_scalef32_pk32_f32_fp6, x, 2.0f)));
    check_widened(BF6, blocks, 0, 32, 2,
                  ON_GPU(Six, Floats<32>, blocks, BUILTIN(cvt_scalef32_pk32_f32_bf6, x, 2.0f)));
}

// With few bits, so that many lie halfway between two codes.
static Words floats_within(Format format, size_t count) {
    Words words = random_words(count);
    for (auto &word : words)
        word = bits_of(
            ldexpf(format.value(format.largest_code) * (int(word % 64) - 32) / 32, -int(word / 64 % 9)));
    return words;
}

CASE(narrowing) {
    using Shorts = Vector<short, 2>;
    Words values = floats_within(FP8, 2048);
    Words plain = ON_GPU(Floats<2>, int, values, BUILTIN(cvt_pk_fp8_f32, x[0], -x[1], 0x1234, true));
    Words scaled = ON_GPU(Floats<2>, Shorts, values,
                          BUILTIN(cvt_scalef32_pk_bf8_f32, Shorts{1, 2}, x[0], x[1], 4.0f, false));
    Words nibbles =
        ON_GPU(Floats<2>, unsigned, values, BUILTIN(cvt_scalef32_pk_fp4_f32, ~0u, x[0], x[1], 16.0f, 2));
    Words down = ON_GPU(Floats<2>, int, values, BUILTIN(cvt_sr_fp8_f32, x[0], 0, 0, 1));
    Words up = ON_GPU(Floats<2>, int, values, BUILTIN(cvt_sr_fp8_f32, x[0], -1, 0, 1));
    for (size_t lane = 0; lane < 1024; lane++) {
        float a = float_of(values[2 * lane]), b = float_of(values[2 * lane + 1]);
        REQUIRE(plain[lane] == (0x1234 | FP8.nearest(a) << 16 | FP8.nearest(-b) << 24));
        REQUIRE(scaled[lane] == (0x20000 | BF8.nearest(a / 4) | BF8.nearest(b / 4) << 8));
        REQUIRE(nibbles[lane] == (0xff00ffff | FP4.nearest(a / 16) << 16 | FP4.nearest(b / 16) << 20));
        float below = fabsf(FP8.value(down[lane] >> 8)), above = fabsf(FP8.value(up[lane] >> 8));
        REQUIRE(below <= fabsf(a) && fabsf(a) <= above && up[lane] - down[lane] == (below < fabsf(a)) << 8);
    }
    REQUIRE(ON_GPU(float, int, Words{bits_of(1000)}, BUILTIN(cvt_pk_fp8_f32, x, -x, 0, false)) ==
            Words{0xff7f});

    using Six = Vector<unsigned, 6>;
    Words blocks = floats_within(FP6, 64 * 32);
    Words sixes = ON_GPU(Floats<32>, Six, blocks, BUILTIN(cvt_scalef32_2xpk16_fp6_f32, x.lo, x.hi, 0.5f));
    for (size_t i = 0; i < blocks.size(); i++)
        REQUIRE(element(&sixes[i / 32 * 8], i % 16 * 2 + i % 32 / 16, 6) ==
                FP6.nearest(float_of(blocks[i]) * 2));
}

template <class Narrow> __host__ __device__ uint32_t narrowed(Floats<2> pair) {
    return __builtin_bit_cast(uint32_t, __builtin_convertvector(pair, Vector<Narrow, 2>));
}

CASE(plain_code) {
    Words words = random_words(1024);
    for (auto &word : words) word = bits_of(ldexpf(int(word), int(word % 50) - 60));
    Words halves = ON_GPU(Floats<2>, uint32_t, words, narrowed<_Float16>(x));
    Words bfloats = ON_GPU(Floats<2>, uint32_t, words, narrowed<__bf16>(x));
    for (size_t i = 0; i < halves.size(); i++) {
        Floats<2> pair = {float_of(words[2 * i]), float_of(words[2 * i + 1])};
        REQUIRE(halves[i] == narrowed<_Float16>(pair) && bfloats[i] == narrowed<__bf16>(pair));
    }
    Words logic = ON_GPU(Ints<4>, int, words, BUILTIN(bitop3_b32, x[0], x[1], x[2], 0xd2));
    for (size_t i = 0; i < logic.size(); i++)
        REQUIRE(logic[i] == (words[4 * i] ^ (~words[4 * i + 1] & words[4 * i + 2])));
}

CASE(swaps) {
    using Pair = Vector<unsigned, 2>;
    Words words = random_words(128);
    for (auto [width, swapped] :
         {std::pair(16, ON_GPU(Pair, Pair, words, BUILTIN(permlane16_swap, x[0], x[1], false, false))),
          std::pair(32, ON_GPU(Pair, Pair, words, BUILTIN(permlane32_swap, x[0], x[1], false, false)))})
        for (int i = 0; i < 128; i++)
            REQUIRE(swapped[i] == words[i % 2 == !(i / 2 & width) ? i ^ (2 * width + 1) : i]);
}

#define IN_LDS(Type, pointer) ((__attribute__((address_space(3))) Type *)(pointer))

template <class T> __device__ T *stored(T value) {
    __shared__ T values[64];
    values[threadIdx.x] = value;
    __syncthreads();
    return &values[threadIdx.x];
}

// Sixteen lanes hold a matrix of 16 columns, row after row, and each gets a column.
static void check_transposed(const Words &words, int bits, int count, const Words &results) {
    int stride = words.size() / 64;
    for (int i = 0; i < 64 * count; i++) {
        int lane = i / count, row = i % count, place = row * 16 + lane % 16;
        REQUIRE(element(&results[lane * stride], row, bits) ==
                element(&words[(lane / 16 * 16 + place / count) * stride], place % count, bits));
    }
}

CASE(transposing_reads) {
    using Shorts = Vector<short, 4>;
    Words two = random_words(128), four = random_words(256);
    check_transposed(two, 16, 4,
                     ON_GPU(Shorts, Shorts, two, BUILTIN(ds_read_tr16_b64_v4i16, IN_LDS(Shorts, stored(x)))));
    check_transposed(
        two, 8, 8, ON_GPU(Ints<2>, Ints<2>, two, BUILTIN(ds_read_tr8_b64_v2i32, IN_LDS(Ints<2>, stored(x)))));
    check_transposed(
        two, 4, 16,
        ON_GPU(Ints<2>, Ints<2>, two, BUILTIN(ds_read_tr4_b64_v2i32, IN_LDS(Ints<2>, stored(x)))));
    check_transposed(
        four, 6, 16,
        ON_GPU(Ints<3>, Ints<3>, four, BUILTIN(ds_read_tr6_b96_v3i32, IN_LDS(Ints<3>, stored(x)))));
}

__global__ void through_the_end_of_lds(const Ints<4> *source, Ints<4> *target) {
    constexpr int count = 160 * 1024 / 16;
    __shared__ Ints<4> all[count];
    BUILTIN(global_load_lds, (void *)&source[threadIdx.x], IN_LDS(void, &all[count - 64]), 16, 0, 0);
    __syncthreads();
    target[threadIdx.x] = all[count - 64 + threadIdx.x];
}

CASE(large_lds) {
    DeviceArray<uint32_t> source(random_words(256)), target(256);
    through_the_end_of_lds<<<1, 64>>>((Ints<4> *)source.data, (Ints<4> *)target.data);
    REQUIRE(target.read() == source.read());
}

struct Operands {
    Ints<8> a, b, scales;
};

// Each lane has 32 values of a row of A and of a column of B, and in byte 1 and byte 2 their scales.
CASE(six_bit_product) {
    Words words = random_words(64 * 24);
    for (int lane = 0; lane < 64; lane++)
        words[lane * 24 + 16] = (words[lane * 24 + 16] & 0x010100) + 0x7e7f00;
    Words results = ON_GPU(Operands, Floats<4>, words,
                           BUILTIN(mfma_scale_f32_16x16x128_f8f6f4, x.a, x.b, Floats<4>{}, 2, 3, 1,
                                   x.scales[0], 2, x.scales[0]));
    for (int i = 0; i < 256; i++) {
        double sum = 0;
        for (int k = 0; k < 128; k++) {
            const uint32_t *a = &words[(i / 64 * 4 + i % 4 + k / 32 * 16) * 24],
                           *b = &words[(i / 4 % 16 + k / 32 * 16) * 24];
            int power = element(a + 16, 1, 8) + element(b + 16, 2, 8) - 2 * 127;
            sum += ldexp(FP6.value(element(a, k % 32, 6)) * BF6.value(element(b + 8, k % 32, 6)), power);
        }
        REQUIRE(float_of(results[i]) == float(sum));
    }
}

#define TIMES(count, instruction) ".rept " #count "\n" instruction "\n.endr\n"

__global__ void counted() {
    // clang-format off
    asm volatile("v_mov_b32 v1, 0\n" TIMES(1, "v_add_f32 v2, v1, v1") TIMES(2, "v_fma_f32 v2, v1, v1, v1")
                 TIMES(3, "v_pk_fma_f32 v[2:3], v[2:3], v[2:3], v[2:3]") TIMES(4, "v_pk_mul_f16 v2, v1, v1")
                 TIMES(5, "v_exp_f32 v2, v1") TIMES(6, "ds_read_b64 v[2:3], v1") TIMES(7, "ds_write_b32 v1, v1")
                 TIMES(8, "ds_add_u32 v1, v1") TIMES(9, "ds_swizzle_b32 v2, v1")
                 TIMES(10, "v_mfma_f32_16x16x128_f8f6f4 v[4:7], v[4:7], v[4:7], v[4:7] cbsz:4 blgp:4")
                 TIMES(11, "v_mfma_f32_16x16x128_f8f6f4 v[4:7], v[0:7], v[4:7], v[4:7] blgp:4")
                 ::: "v1", "v2", "v3", "v4", "v5", "v6", "v7");
    // clang-format on
}

CASE(new_counters) {
    counted<<<1, 64, 8>>>();
    HIP(hipDeviceSynchronize());
}
