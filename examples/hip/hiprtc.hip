// Compiles a kernel while the program runs, for whichever GPU is there. From ROCm 6 on, link with -lhiprtc.
#include "example.h"

#include <hip/hiprtc.h>

const char *SOURCE = R"(
extern "C" __global__ void polynomial(int *values) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    values[i] = (values[i] * 3 + 2) * values[i] + 1;
})";

void check(hiprtcResult result) {
    if (result == HIPRTC_SUCCESS) return;
    std::fprintf(stderr, "hiprtc error: %s\n", hiprtcGetErrorString(result));
    std::exit(1);
}

std::vector<char> compile(const char *source) {
    hiprtcProgram program;
    check(hiprtcCreateProgram(&program, source, "polynomial.hip", 0, nullptr, nullptr));
    check(hiprtcCompileProgram(program, 0, nullptr));
    size_t size;
    check(hiprtcGetCodeSize(program, &size));
    std::vector<char> code(size);
    check(hiprtcGetCode(program, code.data()));
    check(hiprtcDestroyProgram(&program));
    return code;
}

int main() {
    const int count = 4096;
    auto values = small_numbers<int>(count, 1);
    DeviceArray<int> device(values);

    auto code = compile(SOURCE);
    hipModule_t module;
    hipFunction_t kernel;
    check(hipModuleLoadData(&module, code.data()));
    check(hipModuleGetFunction(&kernel, module, "polynomial"));
    void *arguments[] = {&device.data};
    check(hipModuleLaunchKernel(kernel, count / 256, 1, 1, 256, 1, 1, 0, nullptr, arguments, nullptr));

    for (int &value : values) value = (value * 3 + 2) * value + 1;
    return verify("hiprtc", device.read(), values);
}
