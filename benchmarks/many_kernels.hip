// Arguments: how many launches, and "plain" for one kernel or "varied" for 64 templates of many shapes.
#include <hip/hip_runtime.h>

#include <array>
#include <cstdlib>
#include <string>
#include <utility>

extern "C" __global__ void empty() {}

// Names of the length that a framework's kernels have.
namespace framework::native {
template <typename... Parts> struct binary_operation_on_contiguous_tensors {};
template <int Variant, typename... Operations> __global__ void vectorized_elementwise_kernel() {}

template <int... Variants> auto instances(std::integer_sequence<int, Variants...>) {
    using Inner = binary_operation_on_contiguous_tensors<float, float>;
    using Outer = binary_operation_on_contiguous_tensors<Inner, long>;
    return std::array{(void *)vectorized_elementwise_kernel<Variants, Outer>...};
}
} // namespace framework::native

int main(int, char **words) {
    const auto kernels = framework::native::instances(std::make_integer_sequence<int, 64>());
    const bool varied = std::string(words[2]) == "varied";
    hipStream_t streams[2];
    if (hipStreamCreate(&streams[0]) || hipStreamCreate(&streams[1])) return 1;
    for (long n = 0, launches = std::atol(words[1]); n < launches; n++) {
        hipError_t failed = varied ? hipLaunchKernel(kernels[n % 64], dim3(n % 3 + 1, n % 2 + 1), 32 << n % 2,
                                                     nullptr, n % 5 * 512, streams[n / 100 % 2])
                                   : hipLaunchKernel((void *)empty, 1, 64, nullptr, 0, streams[0]);
        if (failed || (n % 1000 == 999 && hipDeviceSynchronize())) return 1;
    }
    return hipDeviceSynchronize();
}
