// rocRAND's own prebuilt kernels, against the definitions of its generators and distributions.
#include <cmath>

#include "check.h"
#include <rocrand/rocrand.h>

constexpr int COUNT = 1 << 16;

#define ROCRAND(...) REQUIRE((__VA_ARGS__) == ROCRAND_STATUS_SUCCESS)

template <class T, class... Parameters>
std::vector<T> generate(rocrand_rng_type type,
                        rocrand_status (*fill)(rocrand_generator, T *, size_t, Parameters...),
                        Parameters... parameters) {
    rocrand_generator generator;
    ROCRAND(rocrand_create_generator(&generator, type));
    if (type < ROCRAND_RNG_QUASI_DEFAULT) ROCRAND(rocrand_set_seed(generator, 42));
    DeviceArray<T> values(COUNT);
    ROCRAND(fill(generator, values.data, COUNT, parameters...));
    auto result = values.read();
    ROCRAND(rocrand_destroy_generator(generator));
    return result;
}

template <class T> void require_moments(const std::vector<T> &values, double mean, double variance) {
    double sum = 0, squares = 0;
    for (double value : values) sum += value - mean, squares += (value - mean) * (value - mean);
    REQUIRE(std::fabs(sum / COUNT) < 5 * std::sqrt(variance / COUNT));
    REQUIRE(std::fabs(squares / COUNT / variance - 1) < 0.03);
}

// Philox 4x32 with ten rounds, as Salmon and others define it in "Parallel random numbers" (2011).
static Vector<uint32_t, 4> philox(uint32_t counter, uint32_t seed) {
    Vector<uint32_t, 4> x = {counter, 0, 0, 0};
    for (uint32_t round = 0; round < 10; round++) {
        uint64_t first = 0xd2511f53ull * x[0], second = 0xcd9e8d57ull * x[2];
        x = {uint32_t(second >> 32) ^ x[1] ^ (seed + round * 0x9e3779b9), uint32_t(second),
             uint32_t(first >> 32) ^ x[3] ^ round * 0xbb67ae85, uint32_t(first)};
    }
    return x;
}

CASE(philox_bits) {
    auto values = generate(ROCRAND_RNG_PSEUDO_PHILOX4_32_10, rocrand_generate);
    for (int i = 0; i < COUNT; i++) REQUIRE(values[i] == philox(i / 4, 42)[i % 4]);
}

// The first dimension of a Sobol sequence is the Gray code with its bits reversed.
CASE(sobol_bits) {
    auto values = generate(ROCRAND_RNG_QUASI_SOBOL32, rocrand_generate);
    for (unsigned i = 0; i < COUNT; i++) REQUIRE(values[i] == __builtin_bitreverse32(i ^ i >> 1));
}

CASE(distributions) {
    require_moments(generate(ROCRAND_RNG_PSEUDO_PHILOX4_32_10, rocrand_generate_uniform), 0.5, 1.0 / 12);
    require_moments(generate(ROCRAND_RNG_PSEUDO_MRG32K3A, rocrand_generate_normal, 1.0f, 2.0f), 1, 4);
    require_moments(generate(ROCRAND_RNG_PSEUDO_MTGP32, rocrand_generate_normal_double, 1.0, 2.0), 1, 4);
    require_moments(generate(ROCRAND_RNG_PSEUDO_PHILOX4_32_10, rocrand_generate_poisson, 20.0), 20, 20);
}
